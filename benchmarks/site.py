"""Builds a site in full and after one new month, and checks its links: python -m benchmarks.site SOURCE..."""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bot.domain.period import Month
from bot.git.clone import Clone, counted_branches
from bot.git.source import Source, open_sources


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


def build(sources: list[str], out: Path, cache: Path) -> tuple[float, float]:
    """The elapsed seconds, and those of CPU with git's."""
    command = [sys.executable, "-m", "bot", "site", *sources, "--out", out]
    before = os.times()
    subprocess.run(command, env=os.environ | {"XDG_CACHE_HOME": str(cache)}, stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return after.elapsed - before.elapsed, cpu


def as_it_was(source: Source, month: Month, folder: Path) -> str:
    """A source with the default branch and the tags as they stood at the end of that month."""
    clone, end = source.clone, int(month.end(UTC).timestamp())
    branch = counted_branches(clone)[0]
    tip = clone.read("rev-list", "-1", "--first-parent", f"--before={end - 1}", branch.tip).strip()
    tags = clone.read("for-each-ref", "--format=%(creatordate:unix) %(refname) %(objectname)", "refs/tags")
    dated = (line.split(" ", 1) for line in tags.splitlines())
    refs = [f"refs/heads/{branch.name} {tip}", *(ref for made, ref in dated if made and int(made) < end)]
    subprocess.run(["git", "init", "--quiet", "--bare", f"--initial-branch={branch.name}", folder], check=True)
    (folder / "objects/info/alternates").write_text(f"{clone.git_dir / 'objects'}\n")
    Clone(folder).read("update-ref", "--stdin", lines=(f"create {ref}" for ref in refs))
    return f"{source.name if '/' in source.name else f'local/{source.name}'}={folder}"


def newest_month(source: Source) -> Month:
    seconds = source.clone.read("log", "-1", "--format=%ct", counted_branches(source.clone)[0].tip)
    return Month.of(datetime.fromtimestamp(int(seconds), UTC), UTC)


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def measure(sources: list[Source], month: Month, folder: Path) -> bool:
    """Returns whether the site is sound."""
    earlier, later = (
        [as_it_was(source, each, folder / f"{each}-{number}") for number, source in enumerate(sources)]
        for each in (month - 1, month)
    )
    load = os.getloadavg()[0]
    build(earlier, folder / "rebuilt", folder / "cache")
    # Both start from the earlier site, whose addresses they must keep.
    shutil.copytree(folder / "rebuilt", folder / "full")
    full = build(later, folder / "full", folder / "empty cache")
    rebuilt = build(later, folder / "rebuilt", folder / "cache")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    files, broken = contents(folder / "full"), broken_links(folder / "full")
    is_same = contents(folder / "rebuilt") == files
    kept = sum(map(len, contents(folder / "cache").values()))
    print(f"full     {full[0]:.1f} s; {full[1]:.1f} s of CPU with git; load {load:.1f} before")
    print(f"rebuilt  {rebuilt[0]:.1f} s; {rebuilt[1]:.1f} s of CPU, after {month} was added")
    print(f"ratio    {rebuilt[1] / full[1]:.2f} by CPU time; the two sites {'are the same' if is_same else 'DIFFER'}")
    print(f"memory   {peak / 1e6:.0f} MB in the largest process; {kept / 1e6:.1f} MB kept between builds")
    size = sum(map(len, files.values()))
    print(f"site     {len(files)} files, {size / 1e6:.1f} MB, {len(broken)} broken links", *broken, sep="\n")
    return is_same and not broken


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", metavar="SOURCE")
    parser.add_argument("--month", type=Month.parse, help="the month to add; default: the newest")
    asked = parser.parse_args()
    sources = open_sources(asked.sources)
    with tempfile.TemporaryDirectory() as folder:
        return not measure(sources, asked.month or max(map(newest_month, sources)), Path(folder))


if __name__ == "__main__":
    sys.exit(main())
