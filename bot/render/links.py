"""Every address that a digest points to."""

from collections.abc import Iterable, Mapping
from urllib.parse import quote

from bot.domain.change import Change, ClosedIssue, Person, Release, Repository

_GITHUB = "https://github.com/"
# A link through this host leaves no "mentioned this" note on its target. Only github.com has one.
_REDIRECT = "https://redirect.github.com/"


class Links:
    """`home` is the repository whose numbers need no prefix. `quiet` links leave no backlinks, as a post's must.

    `posts` are the addresses of the repositories' own digests.
    """

    def __init__(
        self,
        repositories: Iterable[Repository],
        *,
        home: str | None = None,
        quiet: bool = True,
        posts: Mapping[str, str] = {},
    ) -> None:
        known = list(repositories)
        self._urls = {each.name.lower(): _safe(each.url) for each in known if each.url}
        servers = {"/".join(url.split("/")[:3]) for url in self._urls.values()}
        self._server = servers.pop() if len(servers) == 1 else None
        self._home = (home or "").lower()
        self._owners = {name.rpartition("/")[0].lower() for name in [*(each.name for each in known), home] if name}
        self._quiet = quiet
        self.posts = posts

    def change(self, change: Change) -> str | None:
        url = self._urls.get(change.repository.lower())
        if url is None:
            return None
        if change.number is not None and (url.startswith(_GITHUB) or (not self._quiet and _is_github_like(url))):
            return self._redirected(f"{url}/pull/{change.number}")
        return f"{url}/commit/{change.sha}" if change.sha else None

    def label(self, change: Change) -> str:
        prefix = self._prefix(change.repository)
        if change.number is not None:
            return f"{prefix}#{change.number}"
        return f"{prefix}@{change.sha[:7]}" if prefix else change.sha[:7]

    def issue(self, issue: ClosedIssue) -> str | None:
        url = self._urls.get(issue.repository.lower())
        if url is None and self._server and "/" in issue.repository:
            url = _safe(f"{self._server}/{issue.repository}")
        if url is None or (self._quiet and not url.startswith(_GITHUB)):
            return None
        return self._redirected(f"{url}/issues/{issue.number}")

    def issue_label(self, issue: ClosedIssue) -> str:
        return f"{self._prefix(issue.repository)}#{issue.number}"

    def release(self, release: Release, path: str | None = None) -> str | None:
        """Its page, or a file or folder as it stood at its tag."""
        url = self._urls.get(release.repository.lower())
        if path:
            return f"{url}/tree/{quote(release.tag)}/{quote(path)}" if url and _is_github_like(url) else None
        return url and f"{url}/{'releases/tag' if _is_github_like(url) else 'commits'}/{quote(release.tag)}"

    def within(self, repository: str, path: str | None) -> str | None:
        """A file of the repository, or else its own digest."""
        if not path:
            return self.post(self.posts[repository]) if repository in self.posts else None
        url = self._urls.get(repository.lower())
        return f"{url}/blob/HEAD/{quote(path)}" if url and _is_github_like(url) else None

    def person(self, person: Person) -> str | None:
        if not (self._server and person.login) or person.bot or not _is_github_like(self._server):
            return None
        return f"{self._server}/{quote(person.login, safe='')}"

    def post(self, url: str) -> str:
        """Another digest's address, or one that a maintainer typed."""
        return self._redirected(_safe(url))

    def _prefix(self, repository: str) -> str:
        owner, _, name = repository.rpartition("/")
        if repository.lower() == self._home:
            return ""
        return name if self._owners == {owner.lower()} else repository

    def _redirected(self, url: str) -> str:
        return _REDIRECT + url.removeprefix(_GITHUB) if self._quiet and url.startswith(_GITHUB) else url


def _safe(url: str) -> str:
    """Nothing in it can end a Markdown link or an HTML attribute."""
    return quote(url.rstrip("/"), safe=":/%#?=[]&+,;@")


def _is_github_like(url: str) -> bool:
    """Other forges spell these addresses differently, but all of them have `/commit/`."""
    return not any(forge in url.split("/")[2] for forge in ("gitlab", "bitbucket", "codeberg", "gitea", "azure"))
