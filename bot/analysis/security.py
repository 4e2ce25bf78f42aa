"""Which changes concern a security fault, and what may be told of them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import re2
from msgspec import structs

from bot.analysis.classify.file_roles import is_backstage, is_notes_file, role
from bot.analysis.digest import ChangelogLine, Entry
from bot.config.digest_yml import Kind
from bot.domain.change import Change, History
from bot.domain.facts import Facts, Security
from bot.groups import grouped
from bot.text.descriptions import MAX_READ, advisories_in, read_description, without_advisories
from bot.text.lexicon import may_mention, wording
from bot.text.titles import read_title

_HEADING = re.compile(r"\bsecurity\b|vulnerab|安全", re.I)
_LINE_MARK = re.compile(r"\W{0,4}(?:security|\w+\(security\))\W{0,3}[:\]]", re.I)
_MENDS_A_VULNERABILITY = re.compile(
    r"\W{0,4}fix(?:e[sd])? (?:\S+ ){0,6}vulnerabilit(?:y|ies)(?: in | that |\W*$| \()", re.I
)
_MARK = re.compile(r"\W{0,4}(?:(?:kind|type|t|c)[:/-] ?)?(?:security|vulnerability)(?:[ -](?:fix|issue|bug))?\W*", re.I)
_ATTACK = (
    r"xss|ssrf|redos|xxe|zip.slip|cross.site scripting|(?:sql|command|shell|header|crlf|html|argument) injection"
    r"|path traversal|(?:remote|arbitrary) code execution|privilege escalation|open redirects?"
    r"|(?:auth\w*|acl|permission) bypass|prototype pollution|request smuggling|timing attacks?"
)
_FIXES_AN_ATTACK = re.compile(rf"\b(?:fix|prevent|mitigat|block|clos)\w*\b.{{0,60}}\b(?:{_ATTACK})\b", re.I)
_GUARDS = re.compile(
    r"\b(?:fix|prevent|harden|enforc|saniti|validat|check|verif|restrict|block|reject|disallow|escap|limit|mitigat"
    r"|patch|vulnerab)",
    re.I,
)
_FIXES_AN_ADVISORY = re.compile(
    r"\b(?:fix|address|resolv|mitigat|patch|clos)\w{0,4}:? (?!in )"
    r"(?:\S{1,60} ){0,2}\S{0,100}(?:CVE|GHSA|RUSTSEC|PYSEC)-",
    re.I,
)
_EARLIER_FIX = re.compile(r"\b(?:incomplete|insufficient|previous|original) (?:fix|patch|mitigation)", re.I)
"""What mends its gaps is a security fix, but not that advisory's."""
_IN_PASSING = re.compile(r"\b[a-z]+ \W?(?:CVE|GHSA)-[\w-]{6,20}\W? (?!and )[a-z]")
_DENIAL = wording("not_affected")
_ABOUT_A_SCANNER = wording("about_a_scanner")
_MENTION = re.compile(
    rf"\b(?:{_ATTACK}|attackers?|vulnerab(?:le|ility|ilities)|exploit(?:able|ed)|denial.of.service|sandbox escape"
    r"|security (?:issue|fix|flaw|hole|bug|problem|advisory|report)|directory traversal|malicious)\b",
    re.I,
)
_MAY_MENTION = re2.compile(f"(?is){_MENTION.pattern}".replace(" ", ".+").replace(r"\b", "").encode())
"""For Markdown that is not yet parsed, in which anything may stand between two words."""
_EMBARGO = re.compile(r"\bembargo|\b(?:do not|don.t) (?:announce|disclose|publici[sz]e)", re.I)


def security_of(change: Change, kind: Kind) -> Security | None:
    """Only a declaration makes a security fix. A mention is enough for caution, where a wrong guess costs little."""
    title = read_title(change.title)
    is_marked = any(map(_MARK.fullmatch, (*change.labels, *title.markers, *title.tags)))
    is_marked = is_marked or "[security]" in change.title.lower()
    written = f"{change.title} {change.body[:MAX_READ]}"
    is_embargoed = may_mention(written, "embargo", "announce", "disclose", "publici") and bool(_EMBARGO.search(written))
    is_named = change.advisory_merge or is_embargoed or advisories_in(written)
    if not (is_named or is_marked or _MAY_MENTION.search(written.encode(errors="replace"))):
        return None
    said = read_description(change.body).sentences
    prose = " ".join((change.title, *said))
    is_mentioned = _MENTION.search(change.title) or (kind != "feature" and (is_marked or _MENTION.search(prose)))
    if not (is_named or is_mentioned):
        return None
    fixing = [text for text in said if _FIXES_AN_ADVISORY.search(text) and not _DENIAL.search(text)]
    naming = said if change.advisory_merge else fixing
    advisories = advisories_in(" ".join(text for text in (change.title, *naming) if not _EARLIER_FIX.search(text)))
    is_marked = is_marked and not _only_names_a_part(change, said)
    says_so = advisories or fixing or (kind != "feature" and (is_marked or _FIXES_AN_ATTACK.search(change.title)))
    is_declared = change.advisory_merge or bool(says_so and _reaches_users(change, kind))
    return Security(is_declared, advisories if is_declared else (), is_embargoed)


def _only_names_a_part(change: Change, said: Sequence[str]) -> bool:
    """In front of a title, `security:` may be the name of a package, or of any work that is about security."""
    if not change.title.lower().startswith("security:") or _GUARDS.search(change.title):
        return False
    opens_with_a_guard = said and _GUARDS.match(said[0])
    return not opens_with_a_guard or any("security" in file.path.lower() for file in change.files)


def _reaches_users(change: Change, kind: Kind) -> bool:
    if kind in ("docs", "test", "ci", "revert") or _ABOUT_A_SCANNER.search(change.title):
        return False
    paths = [file.path for file in change.files if not (is_backstage(file.path) or is_notes_file(file.path))]
    return not change.files or any(role(path) in ("code", "build") for path in paths)


def is_security_line(line: ChangelogLine) -> bool:
    if line.entry and line.entry.moved_to:
        return line.entry.moved_to == "security"
    return _declares_a_fix(line)


def _declares_a_fix(line: ChangelogLine) -> bool:
    if _HEADING.search(line.heading) or _LINE_MARK.match(line.text) or _MENDS_A_VULNERABILITY.match(line.title):
        return True
    is_aside = _IN_PASSING.search(line.title) and not _FIXES_AN_ADVISORY.search(line.title)
    return bool(advisories_in(line.text)) and not (
        is_aside or _ABOUT_A_SCANNER.search(line.text) or _DENIAL.search(line.title)
    )


def is_sensitive(line: ChangelogLine) -> bool:
    return _declares_a_fix(line) or bool(advisories_in(line.text) or _MENTION.search(line.text))


def withheld_fixes(entries: Sequence[Entry], lines: Sequence[ChangelogLine], history: History) -> dict[Entry, Entry]:
    """Those that may not be disclosed, each with what is left of it. Most users cannot take a fix from a prerelease."""
    lines_of, withheld = grouped((line.entry, line) for line in lines), {}
    for entry in entries:
        own = lines_of.get(entry, ())
        if entry.moved_to == "security" or not (entry.facts.security or any(map(is_sensitive, own))):
            continue
        security = entry.facts.security or Security(declared=False)
        prereleases = {release.tag for release in history.releases if release.prerelease}
        tags = {*(entry.change.released_in or ()), *(release.tag for line in own for release in line.releases)}
        named = (*security.advisories, *advisories_in(" ".join(line.text for line in own)))
        if tags <= prereleases and not _are_published(named, history):
            is_declared = security.declared or any(map(is_security_line, own))
            withheld[entry] = _undisclosed(entry, Security(is_declared, embargoed=security.embargoed))
    return withheld


def may_disclose_line(line: ChangelogLine, history: History) -> bool:
    """For one that is tied to no change."""
    is_released = any(not release.prerelease for release in line.releases)
    return is_released or not is_sensitive(line) or _are_published(advisories_in(line.text), history)


def _are_published(advisories: Sequence[str], history: History) -> bool:
    return bool(advisories) and history.published_advisories.issuperset(advisories)


def _undisclosed(entry: Entry, security: Security) -> Entry:
    """With nothing left but its plain title, its people and its figures."""
    facts = entry.facts
    words = structs.replace(facts.headline, text=without_advisories(facts.headline.text) or "Fix")
    title = words.text if words.vague else without_advisories(entry.title)
    change = replace(entry.change, title=title, body="", branch_commits=(), changelog_lines=(), facts=None)
    change = replace(change, labels=(), closes=(), milestone=None)
    plain = Facts(facts.kind, facts.kind_reason, words, structs.replace(facts.footprint, skills=()), security=security)
    return replace(entry, change=change, facts=plain, own_title=title, undisclosed=True)
