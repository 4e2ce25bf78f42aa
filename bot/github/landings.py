"""Adds to landings what GitHub knows of them: whole messages, accounts and pull requests."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from bot.domain.change import Change, Person
from bot.domain.github_records import Landed
from bot.github.accounts import ProperAuthors, from_git_actor
from bot.github.ancestry import Ancestry
from bot.github.client import Json
from bot.github.pulls import listed
from bot.history.aliases import Aliases
from bot.history.changes import Draft, described_by, read_draft, to_change
from bot.history.clean_values import clean_text, moment, seconds_of
from bot.history.commits import Landing
from bot.history.identities import Identity


async def to_landed(
    ancestry: Ancestry, repository: str, landings: Sequence[Landing], authors: ProperAuthors, aliases: Aliases
) -> list[Landed]:
    """Newest first."""
    nodes = ancestry.nodes
    texts = {commit.sha: clean_text(nodes[commit.sha]["message"]) for each in landings for commit in described_by(each)}
    drafts = [read_draft(landing, texts, repository) for landing in reversed(landings)]
    direct = (commit for each in landings if not each.pull for commit in (each.octopus or each.commit, *each.merged))
    authors.note(actor for node in nodes.values() for actor in node["authors"]["nodes"] if actor)
    await authors.learn(actor for commit in direct for actor in nodes[commit.sha]["authors"]["nodes"] if actor)

    def who(written: Identity) -> Person | None:
        person = from_git_actor(authors.actor(written))
        proper = authors.mailmap.proper(written)
        return aliases.account_of([*written.spellings, *proper.spellings]) or aliases.joined(person)

    return [_landed(ancestry, draft, replace(to_change(draft, repository, who), number=None)) for draft in drafts]


def _landed(ancestry: Ancestry, draft: Draft, change: Change) -> Landed:
    landing = draft.landing
    node = ancestry.nodes[landing.commit.sha]
    tied = (
        *ancestry.merged_pulls(node),
        *ancestry.merged_pulls(ancestry.nodes[(landing.octopus or landing.commit).sha]),
    )
    pull = next((listed(each) for each in tied if landing.pull and each["number"] == landing.pull.number), None)
    return Landed(
        change,
        via=landing.via.sha,
        authored_at=moment(seconds_of(node["authoredDate"])),
        fingerprint=_fingerprint(node),
        pull=pull and replace(pull, merged_at=max(pull.merged_at, change.landed_at)),
        claimed_number=landing.number if landing.carries else draft.message.number,
        carries=landing.carries,
    )


def _fingerprint(node: Json) -> str:
    author: Json = next(filter(None, node["authors"]["nodes"]), {})
    title = node["message"].partition("\n")[0]
    signature = f"{author.get('email')} {float(seconds_of(node['authoredDate']))} {title}"
    return hashlib.sha256(clean_text(signature).encode()).hexdigest()[:20]
