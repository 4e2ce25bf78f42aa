"""The editor's loop: it reads, submits a draft, and mends what the checks refuse."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

from pydantic import BaseModel, Field
from pydantic_ai import Agent, ModelRetry, PromptedOutput, RunContext, Tool, ToolOutput, UsageLimits, exceptions
from pydantic_ai.tools import ToolDefinition

from bot.batches import batches
from bot.config.settings import ModelSettings
from bot.resources import templates
from bot.text.lexicon import read_table
from bot.writing.builtin.initiatives import title_search
from bot.writing.editor.checks import Checked, Draft, Evidence, ListedClaim, undisclosed
from bot.writing.editor.dossier import Dossier, Item, common_words, quoted
from bot.writing.editor.edition import LEAD, Edition, Statement
from bot.writing.editor.failures import Allowance, ModelError
from bot.writing.editor.lookups import LookUps, Passage, Sources, without_chat_markers
from bot.writing.editor.model import SMALL_CONTEXT, Metered, connected, failure_of
from bot.writing.review import BEST_SCORE, Opinion, Review

_log = logging.getLogger(__name__)
_Answer = TypeVar("_Answer", bound=BaseModel)

_CHARACTERS_IN_A_TOKEN = 3
_SMALLEST_CONTEXT_FOR_TOOLS = 16_000
_LONGEST_INDEX = 36_000
_MOST_READ = 90_000
"""Characters, like the one above."""
_LONGEST_COMMENT = 4000
_MOST_IN_NO_INITIATIVE = 0.35
_FEWEST_WORTH_SORTING = 20
_MOST_TURNS = 7
_MOST_TOKENS_BEFORE_WRITING = 55_000
_MOST_PARTS = 8
_MOST_EARLIER = 100
_MOST_DESCRIBED_AT_ONCE = 12
"""So few changes are described in the first message, which saves a turn."""
_WORDS_BY_CODE = 0.18
"""The share that headings, labels, links and names take. The figures of initiatives take as much again."""
_CHARACTERS_TO_CHECK_A_CLAIM = 5000


class _Shortlist(BaseModel):
    keys: list[str]


class _Commands(BaseModel):
    commands: list[str]


class _Verdict(BaseModel):
    number: int
    fault: str = Field("", description="Empty if it follows; otherwise the words that do not, and why")
    weakness_in: list[str] = Field([], description="The keys or tags that it presents as mending a security weakness")


class _Reading(BaseModel):
    verdicts: list[_Verdict]


class _Score(BaseModel):
    reason: str
    score: int = Field(ge=0, le=BEST_SCORE)


class _Scores(BaseModel):
    correctness: _Score
    maintainability: _Score
    architecture: _Score
    performance: _Score


async def edit(
    dossier: Dossier,
    sources: Sources,
    settings: ModelSettings,
    allowance: Allowance,
    progress: Callable[[str], None] = lambda message: None,
) -> Edition:
    """Raises ModelError."""
    async with connected(settings, allowance) as model:
        run = _Run(model, dossier, sources, progress, with_tools=model.context >= _SMALLEST_CONTEXT_FOR_TOOLS)
        try:
            statements = await run.write()
        except exceptions.AgentRunError as error:
            failure = failure_of(error)
            if failure == "too_long" and not settings.llm_context_tokens:
                model.context = SMALL_CONTEXT
            elif not run.with_tools or run.has_called_tools or not _may_lack_tools(error):
                raise
            statements = await _Run(model, dossier, sources, progress, with_tools=False).write()
    if not (statements or dossier.kept):
        raise ModelError("bad_answer")
    return replace(dossier.edition, statements=_merged(dossier.kept, statements))


async def understand(
    dossier: Dossier, settings: ModelSettings, allowance: Allowance, text: str, login: str, shown: Sequence[str]
) -> list[str]:
    """The command lines that a comment asks for. `shown` tells what the post says. Raises ModelError."""
    async with connected(settings, allowance) as model:
        index = _parts(dossier.changes, min(model.context, _LONGEST_INDEX) // 2)[0]
        values = {"dossier": dossier, "index": index, "text": text[:_LONGEST_COMMENT], "login": login, "shown": shown}
        topics = [(name, topic["about"]) for name, topic in read_table("help_topics").items()]
        return (await _ask(model, "understand", _Commands, topics=topics, **values)).commands


async def check_connection(settings: ModelSettings) -> None:
    """Asks one small question, outside the monthly cap. Raises ModelError."""
    async with connected(settings, None) as model:
        await _ask(model, "shortlist", _Shortlist, lines=['#1 feature "Add a search box"'], most=1, dossier=None)


async def review(settings: ModelSettings, allowance: Allowance, diffs: dict[str, tuple[str, str]]) -> Review:
    """An opinion of changes, each given by id as its title and its diff. Raises ModelError."""
    async with connected(settings, allowance) as model:
        room = model.context * _CHARACTERS_IN_A_TOKEN // 2
        opinions = {heading: list[Opinion]() for heading in _Scores.model_fields}
        for id_, (title, diff) in diffs.items():
            scores = await _ask(model, "review", _Scores, title=title[:200], diff=diff[:room], cut=len(diff) > room)
            for heading, given in scores:
                if given.score and given.reason:
                    opinions[heading].append(Opinion(id_, given.score, given.reason[:400]))
    return Review(str(settings.llm_model), tuple(diffs), {heading: own for heading, own in opinions.items() if own})


@dataclass
class _Run:
    model: Metered
    dossier: Dossier
    sources: Sources
    progress: Callable[[str], None]
    with_tools: bool
    has_called_tools: bool = False
    faults: dict[ListedClaim, list[str]] = field(default_factory=dict)
    passed: list[Statement] | None = None
    """Of the last draft."""

    def __post_init__(self) -> None:
        self.room = self.model.context * _CHARACTERS_IN_A_TOKEN
        self.lookups = LookUps(self.dossier, self.sources, min(self.room // 3, _MOST_READ), self.progress)
        by_code = _WORDS_BY_CODE * (2 if "initiatives" in self.dossier.sections else 1)
        self.words = int(self.dossier.most_words * (1 - by_code))

    async def write(self) -> list[Statement]:
        index = await self._index()
        self.lookups.passages += [Passage(item.key, item.line, item.id) for item in (*index, *self.dossier.notes)]
        # A span whose months are all written is told from their findings, in one request.
        may_look = self.with_tools and bool(index or self.dossier.groups or not self.dossier.told_in_months)
        block = partial(_block, "edit", dossier=self.dossier)
        self.facts = block("facts", project=await self.lookups.project())
        self.lookups.passages.append(Passage("The period", self.facts))
        for each in (*self.dossier.findings, *self.dossier.kept):
            self.lookups.passages += [Passage("A finding", self.dossier.retold(each), id_) for id_ in each.cited[:1]]
        breaking = await self.lookups.said_to_break() if "upgrade" in self.dossier.sections and index else []
        material = block("material", index=index, breaking=breaking, evidence=await self._likeliest_evidence(index))
        agent = Agent(
            self.model,
            instructions=block("rules", words=self.words, with_tools=self.with_tools, may_look=may_look),
            output_type=ToolOutput(Draft, name="submit") if self.with_tools else PromptedOutput(Draft),
            tools=[Tool(tool, prepare=self._while_affordable) for tool in self.lookups.tools() if may_look],
            retries=2,
        )
        agent.output_validator(self._check)
        self.progress("Choosing what to tell")
        try:
            await agent.run(f"{self.facts}\n\n{material}", usage_limits=UsageLimits(request_limit=_MOST_TURNS + 4))
        except (exceptions.AgentRunError, TimeoutError, ModelError):
            if not self.passed:
                raise
        return self.passed or []

    async def _while_affordable(self, context: RunContext[Any], tool: ToolDefinition) -> ToolDefinition | None:
        usage = context.usage
        self.has_called_tools |= usage.tool_calls > 0
        is_spent = usage.requests >= _MOST_TURNS or usage.input_tokens > _MOST_TOKENS_BEFORE_WRITING
        return None if is_spent or self.lookups.characters_left <= 0 else tool

    async def _index(self) -> list[Item]:
        """An index that is too long is read in parts, and the editor starts from what it picked in each."""
        dossier = self.dossier
        items = [item for item in dossier.changes if not dossier.kept or item.id in dossier.news]
        own = [item for item in items if not item.is_earlier and item.id not in dossier.told_in_months]
        room = min(self.room // 5, _LONGEST_INDEX)
        earlier = _parts([item for item in items if item.is_earlier][:_MOST_EARLIER], room // 3)[0]
        if len(parts := _parts(own, room)[:_MOST_PARTS]) == 1:
            return [*own, *earlier]
        picked = {key for item in dossier.notes for key in (dossier.by_id[id_].key for id_ in item.changes)}
        for number, part in enumerate(parts, 1):
            self.progress(f"Reading part {number} of {len(parts)} of the index")
            most = max(min(len(part) // len(parts), len(part) // 5), 1)
            lines = [item.line for item in part]
            shortlist = await _ask(self.model, "shortlist", _Shortlist, lines=lines, most=most, dossier=dossier)
            picked.update(shortlist.keys)
        return [*_parts([item for item in own if item.key in picked], room)[0], *earlier]

    async def _likeliest_evidence(self, index: Sequence[Item]) -> list[str]:
        lookups, known = self.lookups, {id_ for each in self.dossier.findings for id_ in each.cited}
        keys = [item.key for item in index if item.id not in known]
        if self.with_tools:
            return [await lookups.describe(keys)] if 0 < len(keys) <= _MOST_DESCRIBED_AT_ONCE else []
        evidence = [await lookups.describe(keys[:_MOST_DESCRIBED_AT_ONCE]), await lookups.notes()]
        evidence += [await lookups.describe(further)] if (further := keys[_MOST_DESCRIBED_AT_ONCE:]) else []
        return [*evidence, *([await lookups.diffs(keys[:5])] if self.sources.with_code else [])]

    async def _check(self, draft: Draft) -> Draft:
        """A first draft with faults goes back. Of a second one, what passed is kept."""
        self.progress("Checking the text")
        self.has_called_tools, is_first = self.with_tools, self.passed is None
        read = Evidence(self.lookups.passages)
        claims = [Checked(claim, self.dossier, read) for claim in draft.claims]
        faults = {each.claim: each.faults() for each in claims if self.faults.get(each.claim) != []}
        faults |= await self._second_reading([each for each in claims if faults.get(each.claim) == []])
        self.faults |= faults
        self.passed = [each.statement for each in claims if not self.faults[each.claim]]
        refusals = [f"{quoted(claim.text[:60])}: {'; '.join(found)}" for claim, found in faults.items() if found]
        _log.info("%d of %d statements passed the checks", len(self.passed), len(claims))
        if (words := sum(len(each.claim.text.split()) for each in claims)) > self.dossier.most_words:
            refusals.append(f"The whole has {words} words, and may have {self.words}.")
        refusals += _too_narrow(draft, self.dossier)
        if refusals and is_first:
            again = "Submit the whole text again. Mend these or leave them out, and keep the rest exactly as it is:"
            raise ModelRetry("\n".join([again, *refusals]))
        return draft

    async def _second_reading(self, claims: Sequence[Checked]) -> dict[ListedClaim, list[str]]:
        """A separate request, which sees only the claims and their evidence, says whether each follows."""
        faults = {}
        for part in filter(None, batches(claims, lambda _: _CHARACTERS_TO_CHECK_A_CLAIM, self.room // 2)):
            evidence = list(_evidence_for(part, self.dossier))
            reading = await _ask(self.model, "check", _Reading, facts=self.facts, evidence=evidence, claims=part)
            verdicts = {verdict.number: verdict for verdict in reading.verdicts}
            for number, each in enumerate(part, 1):
                verdict = verdicts.get(number, _Verdict(number=number, fault="the second reader passed over it"))
                found = verdict.fault.strip(), *undisclosed(self.dossier, verdict.weakness_in)
                faults[each.claim] = list(filter(None, found))
        return faults


def _evidence_for(claims: Sequence[Checked], dossier: Dossier) -> Iterator[str]:
    """A description goes whole, since its caveat may stand far from the words that were quoted."""
    ids = {id_ for claim in claims for id_ in claim.ids}
    lines = {dossier.by_id[id_].line for id_ in ids}
    described = {each.about: each for each in claims[0].read.passages if each.heading in lines}
    yield from (each.text for each in described.values())
    yield from (dossier.by_id[id_].line for id_ in sorted(ids - described.keys()))
    quoted_from = defaultdict[Passage, set[int]](set)
    for passage, places in (each for claim in claims for each in claim.excerpts):
        if passage.heading not in ("The period", *lines) and passage.text not in lines:
            quoted_from[passage].update(places)
    for passage, shown in quoted_from.items():
        runs = groupby(range(len(passage.text)), shown.__contains__)
        pieces = ("".join(passage.text[at] for at in run) for is_shown, run in runs if is_shown)
        yield f"## From: {passage.heading}\n" + "\n[…]\n".join(pieces)


def _too_narrow(draft: Draft, dossier: Dossier) -> Iterator[str]:
    search = title_search(",".join(claim.search for claim in draft.entries))
    rest = [title for title in dossier.unplanned if not search.search(title)]
    is_whole = not (dossier.kept or dossier.question)
    if is_whole and len(rest) > max(_MOST_IN_NO_INITIATIVE * len(dossier.unplanned), _FEWEST_WORTH_SORTING):
        yield f"{len(rest)} changes are in no initiative; widen or add some. Their words: {common_words(rest)}"


def _merged(kept: Sequence[Statement], new: Sequence[Statement]) -> tuple[Statement, ...]:
    """A new lead replaces the old one, and a new entry any that told of the same change."""
    has_lead = any(each.section == LEAD for each in new)
    retold = {(each.section, id_) for each in new for id_ in each.cited}
    entries = (each for each in kept if not any((each.section, id_) in retold for id_ in each.cited))
    return (*(each for each in entries if not (has_lead and each.section == LEAD)), *new)


def _parts(items: Sequence[Item], characters: int) -> list[list[Item]]:
    return batches(items, lambda item: len(item.line), characters)


def _may_lack_tools(error: exceptions.AgentRunError) -> bool:
    """Some servers refuse tools, and some models ignore them."""
    return failure_of(error) in ("rejected", "bad_answer") or "tool" in str(getattr(error, "body", "")).lower()


async def _ask(model: Metered, name: str, shape: type[_Answer], **values: Any) -> _Answer:
    agent = Agent(model, instructions=_block(name, "rules", **values), output_type=PromptedOutput(shape))
    return (await agent.run(_block(name, "material", **values))).output


def _block(name: str, block: str, **values: Any) -> str:
    template = templates("prompts").get_template(f"{name}.j2")
    context = template.new_context({"quoted": quoted, "common_words": common_words, **values})
    return without_chat_markers("".join(template.blocks[block](context)).strip())
