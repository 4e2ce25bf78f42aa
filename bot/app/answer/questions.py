"""What the record answers without a model: questions, a person's part or profile, and which corrections may help."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from bot.analysis.change_facts import quote_of
from bot.analysis.digest import Digest, Entry, WrittenAccount
from bot.analysis.group.themes import read_accounts, worth_reading
from bot.analysis.profiles import Profile
from bot.analysis.search import keywords, nearest
from bot.analysis.security import is_sensitive
from bot.analysis.timeline import Timeline, record_begins
from bot.app.commands.conversation import Conversation, Declined, Said, series
from bot.app.commands.corrections import ref_of
from bot.app.commands.grammar import Ref, refs_in
from bot.app.commands.plain_words import nearest_topic
from bot.app.digests.inputs import for_all_time, for_digest
from bot.app.digests.make import MadeDigest, posted_digests
from bot.app.digests.post import made_for
from bot.app.privacy import ALL_TIME
from bot.app.target import Target, clear
from bot.config.settings import Settings
from bot.domain.change import Person
from bot.domain.period import Period
from bot.domain.scope import Scope
from bot.github.reader import GitHubReader
from bot.render.digest_markdown import Extras, digest_pages, totals
from bot.render.document import Prose
from bot.render.links import Links
from bot.render.markdown_escaping import code, escape
from bot.render.markdown_inline import line_markdown
from bot.render.profile_markdown import packet_markdown, profile_markdown
from bot.store import change_queries, preferences, repositories
from bot.store.rows import Repo
from bot.text.lexicon import read_table
from bot.writing.brief import Brief
from bot.writing.builtin import outline
from bot.writing.builtin.change_titles import line_words, title_of
from bot.writing.builtin.overview import write_overview, write_packet
from bot.writing.editor.layout import write
from bot.writing.narrative import Cite, Narrative, Sentence, Span
from bot.writing.phrases import ENGLISH
from bot.writing.spans import Parts, and_more, counted, marked, quotation, sentence

_NO_MORE = (
    "That is all that a search of my record tells. For more, ask the maintainers; `/digest help` tells what I can do."
)
_ALL_ON_SECURITY = "This is all that the digest lists on that, with any advisory ids that I know."
_FEW_WORDS = 2
"""A longer question is likely to ask for more than a search can give."""
_MOST_LISTED = 10
_MOST_SUGGESTED = 3
_MOST_REPOSITORIES_READ = 5
_TOPICS = {
    "security": re.compile(r"secur|vulnerab|\bcves?\b", re.I),
    "upgrade": re.compile(r"\bbreak|(?<!after )(?<!since )upgrad|deprecat", re.I),
}
_FIGURES = re.compile(
    r"\bhow many (?:changes|prs|pull|commits|people|contributors)|\bcompared? (?:to|with)|\b(?:drop|down|up) from", re.I
)
_KIND = re.compile(
    r"\b(?:why|how come)\b.*\b(?:under|bucket|categor|classif|filed|listed as|section|an? (?:fix|feature))", re.I
)
_UNRELEASED = re.compile(
    r"unreleased|n[o']t(?: yet| been)* (?:released|made it)|next release|(?:after|since) (?:the )?v?\d+\.\d.*", re.I
)
_VERSION = re.compile(r"^v?\d+\.\d")
_RELEASES = re.compile(r"\breleases?\b|\bversions?\b", re.I)
_Answer = tuple[str, list[Sentence]]
"""An opening in Markdown, and a list."""


def searchable(connection: Connection, settings: Settings, target: Target) -> tuple[MadeDigest, Digest]:
    """With its digest as a question may see it. Raises Obstacle."""
    made = made_for(connection, settings, target)
    return made, made.digest.without_naming(preferences.people_opted_out(connection, target.installed.id))


def answer(connection: Connection, settings: Settings, target: Target, question: str) -> Said:
    made, digest = searchable(connection, settings, target)
    opening, lines = _Question(question, digest, made.narrative).answer()
    more = [f"-{and_more(len(lines) - _MOST_LISTED)}"] if lines[_MOST_LISTED:] else []
    listed = [*(f"- {line}" for line in in_markdown(digest, target, lines[:_MOST_LISTED])), *more]
    closing = _NO_MORE if keywords(question)[_FEW_WORDS:] or not lines else ""
    return "\n\n".join(filter(None, (opening, "\n".join(listed), closing))), list(made.inputs.sources)


def in_markdown(digest: Digest, target: Target, sentences: Sequence[Sentence]) -> list[str]:
    prose = Prose([digest], Links(digest.repositories, home=target.home))
    return list(map(line_markdown, prose.lines(sentences)))


def suggestions(connection: Connection, settings: Settings, target: Target, complaint: str) -> Said:
    """For a digest that a rewrite has left as it was."""
    made, digest = searchable(connection, settings, target)
    told = [id_ for each in made.narrative.highlights for id_ in each.changes[:1]]
    untold = [item.visible[0] for item in digest.items if item.visible and set(item.ids).isdisjoint(told)]
    missed = [entry for entry in nearest(digest, keywords(complaint)) if entry.id not in told]
    offers = [("highlight", "would lead with", entry) for entry in missed[:2] or untold[:1]]
    offers += [("hide", "would leave out", digest.by_id[id_]) for id_ in told[1:][-1:] if not missed]
    lines = [
        f"- {code(f'/digest {verb} {ref_of(entry.change, target)}')} {effect} {text}"
        for verb, effect, entry in offers
        for text in in_markdown(digest, target, [sentence(*title_of(entry), Cite((entry.id,)))])
    ]
    other, effect = ("brief", "less") if made.brief.style == "detailed" else ("detailed", "more")
    lines.append(f"- `/digest regenerate {other}` would say {effect}")
    return "These may help:\n\n" + "\n".join(lines[:_MOST_SUGGESTED]), list(made.inputs.sources)


class _Question:
    """Each `about_` method answers one sort of question, and gives None for any other."""

    def __init__(self, text: str, digest: Digest, narrative: Narrative) -> None:
        self.text, self.digest = text, digest
        self.edited = narrative if narrative.model else None
        """Where the editor wrote the post, the answer is in its words."""
        self._told = {line.cited[0]: line for line in narrative.lines if self.edited and len(line.cited) == 1}
        self._shown = [entry for entry in digest.by_id.values() if not entry.hidden]
        self._period = escape(digest.period.phrase)
        self._topics = [name for name, pattern in _TOPICS.items() if pattern.search(text)]
        words = [word for word in keywords(text) if not (self._topics and word in ("fix", "fixes"))]
        self._subject = [word for word in words if not any(each.search(word) for each in (*_TOPICS.values(), _VERSION))]
        """Its keywords, less those for a sort of warning or a version."""

    def answer(self) -> _Answer:
        return (
            self.about_named_changes()
            or self.about_figures()
            or self.about_unreleased_work()
            or self.about_warnings()
            or self.about_a_subject()
            or self.about_releases()
            or self.otherwise()
        )

    def about_named_changes(self) -> _Answer | None:
        meant = {ref: [entry for entry in self._shown if _is_meant(ref, entry)] for ref in refs_in(self.text)}
        named = [entry for entries in meant.values() for entry in entries]
        # A bare number may as well be a figure.
        missing = [ref for ref in meant if not meant[ref] and not re.search(rf"(?<!\S){ref.number}\b", self.text)]
        if not (named or missing):
            return None
        names = series([code(str(ref)) for ref in missing], conjunction="or")
        opening = f"This digest does not hold {names}." if missing else ""
        if named and _KIND.search(self.text):
            lines = [sentence(*title_of(e), Cite((e.id,)), f" is filed as {e.kind}: {e.reason}.") for e in named]
            return f"{opening} A writer can correct that with `/digest move #12 KIND`.".strip(), lines
        return opening, [_line(self.digest, entry, self._told.get(entry.id), in_full=True) for entry in named]

    def about_figures(self) -> _Answer | None:
        """The totals, or the changes behind one of them."""
        digest, count = self.digest, self.digest.previous_changes
        if _FIGURES.search(self.text):
            before = "" if count is None else f" The period before had {count:,}."
            figures = " · ".join(totals(digest, ENGLISH))
            return f"For {self._period}: {figures}.{before} My record does not tell why.", []
        groups: list[tuple[str, Callable[[Entry], bool], str]] = [
            (r"newcomer|first.tim|new contrib", lambda entry: entry.author in digest.newcomers, "came from newcomers"),
            (r"\bai.assist|declared ai", lambda entry: entry.ai_assisted, "bore an AI tool's name or trailer"),
            (r"automated|\bbots\b", lambda entry: entry.automated, "came from bots"),
        ]
        for called, belongs, what in groups:
            if re.search(called, self.text, re.I):
                members = [_line(digest, entry) for entry in digest.entries if belongs(entry) and not entry.hidden]
                return f"In {self._period}, {counted(len(members), 'change')} {what}.", members
        return None

    def about_unreleased_work(self) -> _Answer | None:
        digest, (rest, is_asked) = self.digest, _UNRELEASED.subn("", self.text)
        if not (is_asked and digest.releasing) or nearest(digest, keywords(rest)):
            return None
        mains = (item.visible[0] for item in digest.items if item.visible)
        waiting = [_line(digest, each) for each in mains if digest.released_in_time(each) == ()]
        return f"{counted(len(waiting), 'piece')} of merged work awaited a release when {self._period} ended.", waiting

    def about_warnings(self) -> _Answer | None:
        if not (topics := self._topics):
            return None
        post = self.edited or outline.write(self.digest, "detailed")
        notes = [
            sentence(*section.label.parts, " ", *line.parts) if section.label else line
            for section in (*post.sections, *post.folded)
            if section.role in topics
            for line in section.sentences
        ]
        if notes:
            return _ALL_ON_SECURITY if "security" in topics else "", notes
        about = " or ".join({"security": "security fixes", "upgrade": "breaking changes"}[each] for each in topics)
        if found := self._nearest():
            return f"This digest lists no {about}. These changes come nearest to your question.", found
        return f"This digest lists no {about} for {self._period}, but unmarked ones may exist.", []

    def about_a_subject(self) -> _Answer | None:
        if not (found := self._nearest()):
            return None
        return f"In {self._period}, {counted(len(found), 'change comes', 'changes come')} nearest to that.", found

    def about_releases(self) -> _Answer | None:
        releases, words = self.digest.releases, set(keywords(self.text))
        if named := [each for each in releases if {each.tag.casefold(), each.tag.removeprefix("v")} & words]:
            held = [entry for entry in self._shown if named[0] in (entry.releases or ())]
            lines = [_line(self.digest, each) for each in sorted(held, key=lambda entry: -entry.facts.importance)]
            return f"This digest has {counted(len(held), 'change')} that came with it.", lines
        if self._subject or not (words or _RELEASES.search(self.text)):
            return None
        made = [sentence(Span(each.tag, release=each), f", on {each.published_at.date()}") for each in releases]
        return f"I know of {counted(len(made), 'release')} in {self._period}; the releases page has any others.", made

    def otherwise(self) -> _Answer:
        if not keywords(self.text):
            short = outline.write(self.digest, "brief")
            return "", [*short.lead, *short.lines]
        if topic := nearest_topic(self.text):
            return read_table("help_topics")[topic]["answer"], []
        return f"I find nothing on that in the work that was merged or released in {self._period}.", []

    def _nearest(self) -> list[Sentence]:
        """The words of an identifier are searched for only if it is not found whole."""
        digest, told = self.digest, self._told
        texts = {line.entry.id: line.title for line in digest.changelog if line.entry}
        texts |= {id_: each.text for id_, each in told.items()}
        found = nearest(digest, self._subject, texts)
        if not found and "_" in (words := " ".join(self._subject)):
            found = nearest(digest, keywords(words.replace("_", " ")), texts)
        return [_line(digest, each, told.get(each.id), in_full=len(found) <= _MOST_SUGGESTED) for each in found]


def _is_meant(ref: Ref, entry: Entry) -> bool:
    name = entry.change.repository.casefold()
    return ref.means(entry.change) and (ref.repository or name).casefold() in (name, name.partition("/")[2])


def _line(digest: Digest, entry: Entry, told: Sentence | None = None, *, in_full: bool = False) -> Sentence:
    author = entry.author.display if entry.author and entry.author not in digest.unnamed else ""
    notes = (line for line in digest.changelog if line.entry is entry and not is_sensitive(line))
    note = None if entry.retitled else next(notes, None)
    parts: Parts = [*title_of(entry, line_words(note) if note else None), Cite((entry.id,), author), Span(".")]
    if told:
        parts = list(told.parts)
    elif note and note.further and in_full:
        parts += marked(f" {' '.join(note.further[:_MOST_SUGGESTED])}")
    if in_full:
        parts.append(Span(f" Merged on {entry.change.landed_at.astimezone(digest.zone).date()}."))
    if reviewers := [each.display for each in entry.reviewers if in_full and each not in digest.unnamed]:
        parts.append(Span(f" Reviewed by {series(reviewers)}."))
    if entry.reverted_by:
        parts.append(Span(" It was reverted since."))
    for release in entry.releases or ():
        parts += Span(" Released in "), Span(release.tag, release=release), Span(f" on {release.published_at.date()}.")
    if entry.releases == () and entry.change.repository in digest.releasing:
        parts.append(Span(" No release holds it yet."))
    elif in_full and not entry.releases:
        parts.append(Span(" I know of no release that holds it."))
    reason = quote_of(entry.change, entry.facts) if entry.why is None else entry.why
    return sentence(*parts, *([Span(" "), *quotation(reason)] if in_full and reason else []))


def own_part(connection: Connection, settings: Settings, target: Target, person: Person, room: int) -> Said:
    """Always by the built-in writer: anyone may ask, and must not be able to spend the model's budget."""
    id_ = replace(target.id, person=person.key)
    inputs = for_digest(connection, target.audience, id_, target.config(), settings.github_server_url)
    scope = Scope("contributor", person.display, person, target.team.team if target.team else None)
    digest = replace(inputs.digest(scope, id_.period), note=None, remarks=())
    if digest.is_quiet:
        raise Declined(f"I found no work of yours in {escape(id_.period.phrase)} that can be shown here.")
    style, extras = inputs.config.style, Extras(home=target.home, footer=False)
    [text] = digest_pages(digest, outline.write(digest, style), style=style, extras=extras, limit=room, most_comments=0)
    return f"**{escape(id_.period.label)} for {code(person.display)}**\n\n{text.strip()}", list(inputs.sources)


async def show_profile(talk: Conversation, login: str, typed_period: str) -> None:
    session, target = talk.session, talk.target
    target.config()
    period = talk.period(typed_period) if typed_period else None
    person = await talk.account(login or talk.request.comment.login)
    asked = session.settings, target, person, period, talk.room
    profile, sources = await session.build(_profile, *asked, None)
    while not isinstance(profile, str):
        readers = {repo.name: GitHubReader(session.client, repo) for repo in sources.values()}
        profile, sources = await session.build(_profile, *asked, await read_accounts(readers, profile))
    await clear(session, target.audience, sources.values())
    talk.say(profile, sources)


def _profile(
    connection: Connection,
    settings: Settings,
    target: Target,
    person: Person,
    period: Period | None,
    room: int,
    accounts: Sequence[WrittenAccount] | None,
) -> tuple[str | Mapping[str, Sequence[str]], dict[int, Repo]]:
    """With its sources. Until `accounts` are given, it may instead name the pages to read them from, by repository."""
    config, login = target.config(), code(person.login or person.display)
    opted_out = [Person(key) for key in preferences.opted_out(connection, target.installed.id)]
    if person in opted_out:
        raise Declined(f"{login} has opted out of digests and profiles.")
    worked_in = change_queries.repositories_of(connection, person.key, *ALL_TIME)
    repos = repositories.of_installation(connection, target.installed.id, worked_in)
    inputs = for_all_time(connection, target.audience, repos.values(), config, settings.github_server_url)
    histories = inputs.histories
    timeline = Timeline(histories, config, inputs.corrections, since=period, until=period, overrides=inputs.overrides)
    busiest = Counter(name for names in timeline.active(person).values() for name in names)
    if accounts is None and (pages := worth_reading(histories, dict(busiest.most_common(_MOST_REPOSITORIES_READ)))):
        return pages, inputs.sources
    profile = Profile(timeline, person, opted_out, accounts or ())
    posted = posted_digests(connection, target.audience, inputs, person.key)

    def as_posted(digest: Digest) -> Narrative:
        own = posted.get(digest.scope.key(digest.period))
        return write(digest, own.brief if own else Brief.of(config), own.edition if own else None)

    narratives = list(map(as_posted, profile.months))
    if not profile.months:
        text = f"I found no work by {login}{f' in {escape(period.phrase)}' if period else ''} that can be shown here."
    elif period:
        packet = profile.packet(period)
        narrative = write_packet(packet, narratives, as_posted(packet.digest))
        text = packet_markdown(packet, narrative, home=target.home, limit=room).strip()
    else:
        overview = write_overview(profile, narratives)
        text = profile_markdown(profile, overview, narratives, home=target.home, signals=config.signals, limit=room)
    if begins := period and record_begins(histories, period.start(config.zone)):
        text = f"My record begins on {begins.date()}, so earlier work is missing.\n\n{text}"
    return text, inputs.sources
