class GitHubError(Exception):
    pass


class Refused(GitHubError):
    """GitHub said no, and will say it again."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: {message}")
        self.status = status


class Unavailable(GitHubError):
    """No usable answer. A write may or may not have taken effect."""


class Wait(Exception):
    """A limit is reached and nothing was written. Try again after `seconds`."""

    def __init__(self, seconds: float, *, writes_only: bool = False) -> None:
        super().__init__(f"waiting {seconds:.0f} s for GitHub's limits")
        self.seconds = seconds
        self.writes_only = writes_only
