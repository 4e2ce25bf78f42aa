"""People's edits win: over automatic updates, and when a draft is published."""

import re
from dataclasses import dataclass

from bot.app.publish import continuations
from bot.app.publish.compose import DRAFT_PREFIX, Composition
from bot.app.publish.destination import locate
from bot.app.publish.post_once import Delivery
from bot.app.publish.privacy_check import clear
from bot.app.publish.withdrawal import board_of, is_leaking
from bot.channels import markers
from bot.channels.boards import Gone
from bot.domain.github_records import Thread
from bot.github.errors import Unavailable
from bot.store import posts, repositories
from bot.store.posts import Contents

_DRAFT_BANNER = re.compile(r"^\*\*This (?:is a draft|draft has been).*", re.MULTILINE)


@dataclass(frozen=True)
class EditedDraft:
    """As its destination is to have it."""

    title: str
    body: str
    comments: list[str]
    sources: list[int]


def is_edited(current: Thread, written: Contents, next_title: str) -> bool:
    """The next title may be there already, if the answer to an update was lost."""
    retitled = current.title != next_title and written.title not in (None, markers.checksum(current.title))
    return retitled or not markers.is_untouched(current.body)


async def edited_draft(delivery: Delivery, composition: Composition) -> EditedDraft | None:
    session = delivery.session
    final = composition.target
    draft = None if final.post.is_draft else await session.db.read(locate, final.id.key(draft=True))
    if not (draft and draft.post.state == "posted" and draft.post.thread):
        return None
    if await session.db.read(is_leaking, draft):
        return None
    sources = await session.db.read(repositories.of_installation, draft.installed.id, draft.post.sources)
    await clear(session, draft.audience, sources.values())
    board = await board_of(session, draft)
    try:
        current = await board.fetch(draft.post.thread)
    except Gone as gone:
        if gone.is_certain:
            return None
        raise Unavailable("GitHub does not find the draft, whose edits would be lost") from gone
    if not is_edited(current, await session.db.read(posts.contents, draft.post.key), DRAFT_PREFIX + composition.title):
        return None
    text = _DRAFT_BANNER.sub("", current.body, count=1).strip()
    mention = f"\n\nFor @{composition.extras.mention}, who subscribed." if composition.extras.mention else ""
    # The marker of the text that we would have written, so that the post counts as edited too.
    plain = composition.plain[0]
    marker = delivery.marked(plain, {*composition.sources, *draft.post.sources}).removeprefix(plain.strip())
    comments = await continuations.read(board, current, draft.post.key)
    return EditedDraft(current.title.removeprefix(DRAFT_PREFIX), text + mention + marker, comments, draft.post.sources)
