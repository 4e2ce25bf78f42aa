from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class _Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.ids: set[str | None] = {""}
        self.links: set[str] = set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.ids.update(value for name, value in attrs if name == "id")
        self.links.update(value or "" for name, value in attrs if name in ("href", "src"))


def broken_links(folder: Path) -> list[str]:
    """Links within the site that lead to no file, or to no such place in it. Other sites are not visited."""
    pages = {path.resolve(): _Page(path) for path in [*folder.rglob("*.html"), *folder.glob("*.xml")]}
    broken = []
    for path, page in pages.items():
        for link in (parts for parts in map(urlsplit, page.links) if not parts.scheme):
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            found = link.fragment in pages[target].ids if target in pages else target.is_file()
            if not (found and target.is_relative_to(folder.resolve())):
                broken.append(f"{path.name}: {link.geturl()}")
    return broken
