"""Why a post is not written: the codes that are stored, and their sentences."""

from bot.store.posts import Post, Reason

BUSIEST = 10
_SENTENCES: dict[Reason, str] = {
    "not_busiest": f"Without a `digest.yml`, the first digest goes only to the {BUSIEST} busiest repositories.",
    "quiet": "No work by people that can be shown here landed in that {period}.",
    "too_few": "It would hold fewer changes than `min_changes` in `digest.yml`.",
    "reading": "Its history is still being read.",
    "editing": "The editor is writing it.",
    "edited": "Someone has edited it by hand, so only `/digest regenerate` rewrites it.",
    "frozen": "It shows work that is now private, and cannot be rewritten while its repository is archived or has "
    "such posts off.",
    "not_installed": "The app is no longer installed on this repository.",
    "invalid_config": "Digests are paused until `digest.yml` is fixed.",
    "invalid_member_config": "Updates are paused until a repository's `digest.yml` is fixed.",
    "turned_off": "These digests are turned off in `digest.yml`.",
    "not_chosen": "`repositories` in the organisation's `digest.yml` leaves this repository out.",
    "opted_out": "This contributor has opted out.",
    "team_opted_out": "Every member of this team has opted out.",
    "erased": "This contributor's data has been erased.",
    "withdrawn": "It was withdrawn before. `/digest month` or `/digest period` on another digest brings it back.",
    "no_account": "This contributor's account no longer exists.",
    "private": "This repository's work is private.",
    "nothing_visible": "No repository that may be shown here takes part in this digest.",
    "archived": "The repository is archived.",
    "no_hub": "The organisation's `digest.yml` names no hub.",
    "goes_to_hub": "Contributor digests go to the hub.",
    "no_drafts": "The organisation's `digest.yml` no longer asks for drafts.",
    "awaits_publish": "It waits for `/digest publish` on its draft.",
}


class Obstacle(Exception):
    """Stops a post. Its text is Markdown; `detail` gives that for a reason with no fixed sentence."""

    def __init__(self, reason: Reason, detail: str | None = None) -> None:
        super().__init__(explain(reason, detail))
        self.reason = reason
        self.detail = detail

    def __reduce__(self) -> tuple[object, ...]:
        return Obstacle, (self.reason, self.detail), vars(self)


def explain(reason: Reason, detail: str | None = None, period: str = "period") -> str:
    return detail or _SENTENCES[reason].format(period=period)


def explanation(post: Post) -> str | None:
    period = post.period_kind if post.period_kind and post.period_kind != "days" else "period"
    return post.reason and explain(post.reason, post.detail, period)
