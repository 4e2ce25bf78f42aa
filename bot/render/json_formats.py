"""Digests, profiles and review packets as JSON, for other programs."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, tzinfo
from typing import Any

from msgspec import to_builtins

from bot.analysis.digest import Digest, Entry
from bot.analysis.profiles import Connection, Contribution, Help, Profile, ReviewPacket, Signal
from bot.domain.change import Person
from bot.domain.period import Period
from bot.render.links import Links
from bot.writing.narrative import Narrative, Sentence
from bot.writing.review import Review

SCHEMA = 1


def digest_json(digest: Digest, narrative: Narrative) -> dict[str, Any]:
    links = Links(digest.repositories, quiet=False)
    sections = [sentence for section in (*narrative.sections, *narrative.folded) for sentence in section.sentences]
    # The editor may warn of more than maintainers declared.
    warned = {(part.role, id_) for part in narrative.sections for line in part.sentences for id_ in line.cited}
    security = {id_: tuple[str, ...]() for role, id_ in warned if role == "security"}
    security |= {entry.id: notice.advisories for notice in digest.security for entry in notice.entries}
    noted = [(entry.id, notice.level) for notice in digest.upgrade_notes for entry in notice.entries]
    breaking = {id_ for role, id_ in warned if role == "upgrade"} - dict(noted).keys()
    breaking |= {id_ for id_, level in noted if level != "deprecation"}
    return {
        "schema": SCHEMA,
        "scope": digest.scope.kind,
        "subject": digest.scope.name,
        "month": str(digest.period) if digest.period.kind == "month" else None,
        "period": _period(digest.period, digest.zone),
        "totals": to_builtins(digest.totals),
        "summary": _sentences([*narrative.lead, *sections]),
        "items": [{"title": item.title, "kind": item.kind, "changes": list(item.ids)} for item in digest.items],
        "highlights": [to_builtins(each) | {"changes": list(each.changes)} for each in narrative.highlights],
        "changes": [_change(entry, links, security.get(entry.id), entry.id in breaking) for entry in digest.entries],
        "languages": [language.name for language in digest.languages],
        "skills": [skill.name for skill in digest.skills],
        "themes": [
            {"name": theme.name, "changes": [id_ for item in theme.items for id_ in item.ids]}
            for theme in digest.themes
        ],
        "releases": [
            {"repository": release.repository, "tag": release.tag, "published_at": _time(release.published_at)}
            for release in digest.releases
        ],
        "newcomers": [_person(person) for person in digest.newcomers],
        "coauthored": [entry.id for entry in digest.coauthored],
        "reviewed": [entry.id for entry in digest.reviewed],
        "previous_changes": digest.previous_changes,
        "model": narrative.model,
    }


def _period(period: Period, zone: tzinfo) -> dict[str, str]:
    return {"key": str(period), "kind": period.kind, "start": _time(period.start(zone)), "end": _time(period.end(zone))}


def _person(person: Person) -> dict[str, str | None]:
    return {"login": person.login, "name": person.name}


def _sentences(sentences: Iterable[Sentence]) -> list[dict[str, Any]]:
    return [{"text": sentence.text, "changes": list(sentence.changes)} for sentence in sentences]


def _change(entry: Entry, links: Links, advisories: tuple[str, ...] | None, breaking: bool) -> dict[str, Any]:
    change = entry.change
    return {
        "id": change.id,
        "repository": change.repository,
        "number": change.number,
        "sha": change.sha,
        "title": entry.title,
        "author": _person(entry.author) if entry.author else None,
        "coauthors": [_person(person) for person in entry.coauthors],
        "kind": entry.kind,
        "landed_at": _time(change.landed_at),
        "automated": entry.automated,
        "hidden": entry.hidden,
        "url": links.change(change),
        "reason": entry.reason,
        "reviewers": [_person(person) for person in entry.reviewers],
        "ai_assisted": entry.ai_assisted,
        "reverted_by": entry.reverted_by.id if entry.reverted_by else None,
        "additions": entry.additions,
        "deletions": entry.deletions,
        "generated_lines": entry.generated_lines,
        "security": advisories is not None,
        "breaking": breaking,
        "advisories": list(advisories or ()),
        "released_in": change.released_in[0] if change.released_in else None,
    }


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()


def profile_json(
    profile: Profile, overview: Narrative, narratives: Sequence[Narrative], *, review: Review | None = None
) -> dict[str, Any]:
    totals = to_builtins(profile.totals) | {"active_months": profile.active_months}
    return {
        "schema": SCHEMA,
        "contributor": _person(profile.person),
        "summary": _sentences([*overview.lead, *(line for each in overview.sections for line in each.sentences)]),
        "totals": {name: value for name, value in totals.items() if name not in ("automated", "contributors")},
        "feature_share": profile.feature_share,
        "months": [digest_json(*month) for month in zip(profile.months, narratives, strict=True)],
        "languages": [language.name for language in profile.languages],
        "skills": [skill.name for skill in profile.skills],
        "evidence": {
            "languages": {language.name: list(language.changes) for language in profile.languages},
            "skills": {skill.name: list(skill.changes) for skill in profile.skills},
        },
        "repositories": [_repository(contribution) for contribution in profile.contributions],
        "network": [_connection(connection) for connection in profile.network],
        "signals": {signal.definition.name: _signal(signal) for signal in profile.signals if not signal.withheld},
        **({"review": _review(review)} if review else {}),
    }


def packet_json(
    packet: ReviewPacket, narrative: Narrative, profile: Profile, narratives: Sequence[Narrative]
) -> dict[str, Any]:
    """The profile of that period, with what a review packet adds. `narratives` are those of `profile.months`."""
    whole = digest_json(packet.digest, narrative)
    return (
        profile_json(profile, narrative, narratives)
        | {name: whole[name] for name in ("period", "highlights", "changes", "coauthored", "reviewed")}
        | {"helped": list(map(_help, packet.helped)), "network": list(map(_connection, packet.network))}
    )


def _help(given: Help) -> dict[str, Any]:
    return {
        "person": _person(given.author),
        "reviewed": [entry.id for entry in given.reviewed],
        "coauthored": [entry.id for entry in given.coauthored],
    }


def _repository(contribution: Contribution) -> dict[str, Any]:
    return {
        "name": contribution.repository.name,
        "first": str(contribution.first),
        "last": str(contribution.last),
        "active_months": contribution.active_months,
        "changes": contribution.totals.changes,
        "languages": [language.name for language in contribution.languages],
        "skills": [skill.name for skill in contribution.skills],
    }


def _connection(connection: Connection) -> dict[str, Any]:
    return {
        "person": _person(connection.person),
        "coauthored": len(connection.coauthored),
        "reviews": connection.reviews,
        "shared_files": len(connection.shared_files),
    }


def _signal(signal: Signal) -> dict[str, Any]:
    return {
        "count": signal.count,
        "of": signal.of,
        "changes": list(signal.changes),
        "others": list(signal.others),
        "heading": signal.definition.heading,
        "method": signal.definition.method,
    }


def _review(review: Review) -> dict[str, Any]:
    return {
        "opinion_of": review.model,
        "best_score": review.best_score,
        "changes": list(review.changes),
        "scores": {
            heading: {"mean": review.mean(heading), "opinions": to_builtins(opinions)}
            for heading, opinions in review.opinions.items()
        },
    }
