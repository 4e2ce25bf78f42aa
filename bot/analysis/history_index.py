"""One repository's history, indexed so that many digests can be drawn from it cheaply."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cached_property, partial
from operator import attrgetter

from msgspec import structs

from bot.analysis.change_facts import Rules, analyse, plain_facts, quote_of
from bot.analysis.credit import Credit, credit, is_person
from bot.analysis.digest import Entry
from bot.analysis.group.reverts import Backports, Reverts, may_revert, quoted_title, says_restore, says_revert
from bot.config.digest_yml import Config
from bot.domain.change import Change, History, Person, Release
from bot.domain.facts import Facts, Footprint
from bot.domain.period import Month, Period
from bot.groups import grouped
from bot.history.changes import without_parts

_log = logging.getLogger(__name__)
_LONGEST_PLAIN_TITLE = 200


class HistoryIndex:
    """It analyses a change on first need, unless the change came with its facts."""

    def __init__(self, history: History, config: Config, zone: tzinfo) -> None:
        self.history = history
        self.rules = Rules(config, history.repository.gitattributes)
        self.by_id = {change.id: change for change in without_parts(history.changes)}
        self.changes = sorted(self.by_id.values(), key=landing_order)
        self.last_number = next((each.number for each in reversed(self.changes) if each.number is not None), 0)
        is_placed = any(change.released_in is not None for change in self.changes)
        self.makes_releases = history.makes_releases or bool(history.releases) or is_placed
        self._zone = zone
        self._backports = Backports(self.changes)
        self._releases = {release.tag: release for release in history.releases}
        self._periods: dict[Period, list[Change]] = {}
        self._analysed: dict[Change, Change] = {}
        self._credits: dict[Change, Credit | None] = {}

    def landed(self, period: Period, person: Person | None = None) -> list[Change]:
        """The period's changes that are not ignored; with a person, those in which they had any part."""
        if person:
            return self._within(period, self._by_person.get(person, []))
        if period not in self._periods:
            self._periods[period] = list(filter(self.credit, self._within(period, self.changes)))
        return self._periods[period]

    def first_in(self, tags: Sequence[str], period: Period) -> list[Change]:
        """The changes that are not ignored, and that one of these releases was the first to contain."""
        held = sorted({change for tag in tags for change in self._by_release.get(tag, ())}, key=landing_order)
        firsts = ((change, self.releases_of(change, period)) for change in held)
        return [change for change, own in firsts if own and own[0].tag in tags and self.credit(change)]

    def credit(self, change: Change) -> Credit | None:
        """None for an ignored change, which includes one that touches only ignored paths."""
        if change not in self._credits:
            own = self._own_credit(change)
            if own and (original := self._backports.original(change)):
                # A bot's backport is its original author's, and automated: the work was counted where it was done.
                first = self._own_credit(original)
                own = first and (own if is_person(change.author) else Credit(first.author, automated=True))
            self._credits[change] = own
        return self._credits[change]

    def analyse(self, changes: Iterable[Change], quoted: bool = False) -> None:
        """Many at once are quicker than each on first need."""
        new = [each for each in changes if each.facts is None and each not in self._analysed]
        work = partial(analyse, rules=self.rules, quoted=quoted)
        found = iter(self.history.analysed([each for each in new if not each.problem], work, self.rules.checksum))
        for change in new:
            facts = change.problem or next(found)
            done = self._plain(change, facts) if isinstance(facts, str) else replace(change, facts=facts)
            self._analysed[change] = done

    def with_facts(self, change: Change) -> Change:
        if change.facts is None and change not in self._analysed:
            self.analyse([change])
        return self._analysed.get(change, change)

    def entry(self, change: Change, period: Period) -> Entry:
        """Before corrections."""
        undoes, restores = self._reverts.undoes.get(change, ()), self._reverts.restores.get(change)
        copy_of, who = self._backports.original(change), self.credit(change) or Credit(None)
        title, facts = self._told_as(change, undoes, restores, copy_of)
        people = who.author, who.coauthors, who.reviewers, who.automated, who.with_agent
        relations = self._reverts.standing(change) or self._out_at_month_end(change), undoes, restores, copy_of
        return Entry(self.with_facts(change), facts, title, *people, self.releases_of(change, period), *relations)

    def releases_of(self, change: Change, period: Period) -> tuple[Release, ...] | None:
        """A prerelease counts only if it alone had the change when the period ended."""
        if not change.released_in:
            return None if change.released_in is None else ()
        known = tuple(self._releases[tag] for tag in change.released_in if tag in self._releases)
        if not (full := tuple(each for each in known if not each.prerelease)):
            return known or None
        is_previewed = known[-1].prerelease and known[-1].published_at < period.end(self._zone) <= full[0].published_at
        return known[-1:] if is_previewed else full

    @cached_property
    def ignored(self) -> list[Change]:
        if self.rules.config.ignore == Config().ignore:
            return []
        return [self.with_facts(change) for change in self.changes if not self.credit(change)]

    @cached_property
    def first_landed(self) -> dict[Person, datetime]:
        people = ((each, (each.author, each.requester, *each.coauthors)) for each in reversed(self.changes))
        return {person: change.landed_at for change, own in people for person in own if person}

    @cached_property
    def _reverts(self) -> Reverts:
        def footprint(change: Change) -> Footprint:
            return (self._analysed.get(change, change).facts or plain_facts(change, self.rules)).footprint

        return Reverts([change for change in self.changes if not change.problem], footprint)

    def _within(self, period: Period, changes: Sequence[Change]) -> list[Change]:
        ends = period.start(self._zone), period.end(self._zone)
        start, end = (bisect_left(changes, moment, key=attrgetter("landed_at")) for moment in ends)
        return period.changes(changes[start:end], self._zone)

    def _plain(self, change: Change, error: str) -> Change:
        if not change.problem:
            _log.warning("%s cannot be analysed, and is listed plainly: %s", change.id, error)
            change = replace(change, title=change.title[:_LONGEST_PLAIN_TITLE], problem=error)
        return replace(change, body="", facts=plain_facts(change, self.rules))

    def _facts(self, change: Change) -> Facts:
        facts = self.with_facts(change).facts
        assert facts
        return facts

    def _own_credit(self, change: Change) -> Credit | None:
        is_ignored = change.facts.is_ignored if change.facts else self.rules.ignores_every_file(change)
        return None if is_ignored else credit(change, self.rules.config)

    @cached_property
    def _by_release(self) -> dict[str, list[Change]]:
        return grouped((tag, change) for change in self.changes for tag in change.released_in or ())

    @cached_property
    def _by_person(self) -> dict[Person | None, list[Change]]:
        credits = ((change, who) for change in self.changes if (who := self.credit(change)))
        return grouped(
            (each, change) for change, who in credits for each in {who.author, *who.coauthors, *who.reviewers}
        )

    def _told_as(
        self, change: Change, undoes: Sequence[Change], restores: Change | None, copy_of: Change | None
    ) -> tuple[str, Facts]:
        """Its title and facts, with what they take from the change that it undoes, restores or copies."""
        title, facts = change.title, self._facts(change)
        if original := restores or copy_of:
            first = self._facts(original)
            facts = structs.replace(facts, security=facts.security or first.security)
            if copy_of:
                facts = structs.replace(facts, kind=first.kind, kind_reason=first.kind_reason)
            elif says_revert(title) or quoted_title(title):
                title = original.title
                facts = structs.replace(first, footprint=facts.footprint, quote=quote_of(original, first))
        if undoes:
            return title, structs.replace(facts, kind="revert", kind_reason=f"reverts {undoes[0].id}")
        if restores or (facts.revert and says_restore(title)):
            # It delivers the work, unless the original's own month already did.
            was_told = original and self._month(original) < self._month(change) and not self._out_at_month_end(original)
            kind = "revert" if was_told else facts.kind
            facts = structs.replace(facts, kind=kind, kind_reason="relands reverted work")
            return title if original else quoted_title(title) or title, facts
        return title, facts

    def _out_at_month_end(self, original: Change) -> Change | None:
        events = [each for each in self._reverts.events.get(original, ()) if self._month(each) == self._month(original)]
        return events[-1] if events and events[-1] in self._reverts.undoes else None

    def _month(self, change: Change) -> Month:
        return Month.of(change.landed_at, self._zone)


def indexed(histories: Sequence[History], config: Config, overrides: Mapping[str, Config]) -> list[HistoryIndex]:
    """`overrides` hold each repository's own labels, ignore rules and themes in a roll-up."""
    ordered = sorted(histories, key=lambda history: history.repository.name.casefold())
    return [HistoryIndex(each, overrides.get(each.repository.name, config), config.zone) for each in ordered]


def landing_order(change: Change) -> tuple[datetime, int, int, str, str]:
    """In one second, as after a rebase, a change comes before its revert, and that before its reland."""
    step = 1 + says_restore(change.title) if not change.problem and may_revert(change.title, "") else 0
    return change.landed_at, step, change.number or 0, change.sha, change.repository
