"""Works out the `Facts` of one change. Nothing here may look at people, releases or other changes."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import repeat

from msgspec import structs

from bot.analysis.classify.file_roles import (
    PATCHES,
    generated_matcher,
    ignore_matcher,
    is_backstage,
    is_notes_file,
    role,
)
from bot.analysis.classify.kinds import Verdict, classify, routine_of
from bot.analysis.classify.skills import lines_by_language, skill_cues
from bot.analysis.group.reverts import copy_claims, quoted_title, revert_claim, says_restore
from bot.analysis.group.themes import areas_of, configured_theme
from bot.analysis.group.work_items import continued_work
from bot.analysis.rank.importance import importance_features, rating
from bot.analysis.rank.quotations import best_reason, is_quotable, measurement, required_step
from bot.analysis.security import security_of
from bot.config.digest_yml import Config
from bot.domain.change import Change, FileChange
from bot.domain.facts import Facts, Footprint, Headline, Security
from bot.history.commit_messages import declares_ai
from bot.text.descriptions import advisories_in, read_description, sentences
from bot.text.lexicon import may_mention, wording
from bot.text.titles import headline, read_title

_AT_ONCE = 50
_NOT_NEWS = 0.01
_SLIGHTEST_QUOTED = 0.05
_MAIN_FILES = 2
_SENTENCES_READ = 12
_SHORT_DECLARATION = 60
_BREAKING_LABEL = re.compile(r"(?<!non.)(?<!not.)(?<!no.)\bbreaking|semver.major|backwards?.incompatible", re.I)
_HINTS_AT_A_FAULT = wording("hints_at_a_fault")
BULK_LINES = 10_000


@dataclass(frozen=True, eq=False)
class Rules:
    config: Config = field(default_factory=Config)
    gitattributes: str = ""

    def is_ignored(self, path: str) -> bool:
        return ignore_matcher(self.config.ignore.paths)(path)

    @cached_property
    def checksum(self) -> str:
        """Of all the settings that a change's facts depend on."""
        settings = self.config.ignore.paths, self.config.labels, self.config.themes, self.gitattributes
        return hashlib.sha256(ascii(settings).encode()).hexdigest()[:20]

    def counted(self, files: Sequence[FileChange]) -> list[FileChange]:
        return [file for file in files if not self.is_ignored(file.path)] if self.config.ignore.paths else list(files)

    def authored(self, change: Change) -> tuple[FileChange, ...]:
        """The files that a person wrote: neither ignored, generated nor imported."""
        is_generated = generated_matcher(self.gitattributes)
        return tuple(
            file
            for file in self.counted(change.files)
            if change.imported is None or not file.path.startswith(change.imported)
            if not is_generated(file.path)
            # Nobody typed a patch file or a table of data this long.
            if file.added + file.deleted <= BULK_LINES or not (file.path.endswith(PATCHES) or role(file.path) == "data")
        )

    def ignores_every_file(self, change: Change) -> bool:
        return bool(self.config.ignore.paths and change.files) and not self.counted(change.files)


def analyse(changes: Sequence[Change], rules: Rules, quoted: bool = False) -> list[Facts | str]:
    """For each, its facts or else the name of its error, which must not cost the others their digest.

    Unless they are `quoted` now, a digest looks for the quotations that it uses, and needs the descriptions for that.
    """
    if len(changes) > _AT_ONCE:
        batches = (changes[at : at + _AT_ONCE] for at in range(0, len(changes), _AT_ONCE))
        return [facts for batch in batches for facts in analyse(batch, rules, quoted)]
    try:
        # Each step is taken for all of them before the next, while its code and tables are in the processor's caches.
        titles = [(says_restore(each.title) and quoted_title(each.title)) or each.title for each in changes]
        verdicts = list(map(verdict_of, changes, titles, repeat(rules)))
        footprints = list(map(footprint, changes, repeat(rules)))
        found = list(map(_facts, changes, titles, verdicts, footprints, repeat(rules)))
        return [
            structs.replace(facts, quote=quote_of(change, facts)) if quoted else facts
            for change, facts in zip(changes, found, strict=True)
        ]
    except Exception as error:
        if len(changes) == 1:
            return [type(error).__name__]
        return [facts for change in changes for facts in analyse([change], rules, quoted)]


def _facts(change: Change, written: str, verdict: Verdict, counted: Footprint, rules: Rules) -> Facts:
    security, authored = security_of(change, verdict.kind), rules.authored(change)
    title, words = headline(change, written, authored or change.files, is_sensitive=security is not None)
    routine, dependency = routine_of(title, change.files)
    weight, for_users = (_NOT_NEWS, False) if routine else rating(importance_features(change, title, verdict, authored))
    is_breaking = title.breaking or any(map(_BREAKING_LABEL.search, change.labels))
    if not is_breaking and may_mention(change.body, "breaking", "incompatible", "!:"):
        is_breaking = read_description(change.body).is_breaking
    texts = change.title, change.body, change.changelog_lines
    return Facts(
        verdict.kind,
        verdict.reason,
        words,
        counted,
        is_ignored=rules.ignores_every_file(change),
        importance=_NOT_NEWS if words.vague else weight,
        for_users=for_users,
        routine=routine,
        dependency=dependency,
        is_measured=bool(measurement(change)),
        declares_fix=verdict.kind == "fix" and not verdict.is_estimate,
        declares_ai=declares_ai(change.body),
        declares_breaking=is_breaking,
        breaking_quote=_breaking_quote(change.body) if is_breaking and not security else None,
        security=security,
        theme=configured_theme(change, title, rules.config.themes),
        areas=areas_of(change, title, authored),
        tickets=title.tickets,
        continues=continued_work(change),
        copied_from=copy_claims(change),
        revert=revert_claim(change),
        text_checksum=hashlib.sha256(ascii(texts).encode()).hexdigest()[:8],
    )


@lru_cache(1 << 10)
def _quote(change: Change, headline: str) -> str:
    text = best_reason(change, headline) or ""
    # An author may describe a security fault without calling it one.
    return "" if _HINTS_AT_A_FAULT.search(text) else text


def quote_of(change: Change, facts: Facts) -> str:
    """The author's sentence on the problem or the effect, if any. It is slow to find, and few changes are quoted."""
    if facts.security or facts.importance < _SLIGHTEST_QUOTED:
        return ""
    return _quote(change, facts.headline.text) if facts.quote is None else facts.quote


def plain_facts(change: Change, rules: Rules) -> Facts:
    """For a change that cannot be analysed. It keeps its title as written."""
    security = Security(declared=False) if advisories_in(f"{change.title} {change.body}") else None
    counted = footprint(replace(change, title=""), rules)
    return Facts("chore", "could not be analysed", Headline(change.title), counted, security=security)


def footprint(change: Change, rules: Rules) -> Footprint:
    authored = rules.authored(change)
    additions = sum(file.added for file in authored)
    deletions = sum(file.deleted for file in authored)
    work = [file for file in authored if not is_notes_file(file.path)]
    largest = sorted(work, key=lambda file: (role(file.path) != "code", -file.added - file.deleted))
    return Footprint(
        additions,
        deletions,
        sum(file.added + file.deleted for file in rules.counted(change.files)) - additions - deletions,
        tuple((file.path, file.added) for file in largest[:_MAIN_FILES]),
        lines_by_language(authored),
        skill_cues(change.title, authored),
        backstage=bool(authored) and all(is_backstage(file.path) for file in work),
    )


def verdict_of(change: Change, title: str, rules: Rules) -> Verdict:
    if "revert" in read_title(title).declared:
        return Verdict("revert", "title says it is a revert")
    return classify(title, change.body, change.labels, rules.counted(change.files), extra_labels=rules.config.labels)


def _breaking_quote(body: str) -> str | None:
    """What the author says breaks, or else what users must do."""
    description = read_description(body)
    for text in sentences("".join(description.breaking[:1])):
        is_short = len(text.split()) > 2 and len(text) < _SHORT_DECLARATION and not text.endswith(":")
        if is_quotable(text) or is_short:
            return text
    return required_step(description.sentences[:_SENTENCES_READ])
