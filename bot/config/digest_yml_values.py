"""The values of a digest.yml as people write them, read by the types of `Config`.

Scalars stay text unless their type says otherwise, so the label `no` is read as typed.
"""

import re
import zoneinfo
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import NoneType
from typing import Any, get_args, get_origin

import yaml
from pathspec import GitIgnoreSpec

from bot.config.digest_yml import Config, Hide, Ignore, Team, team_key
from bot.config.fixed_words import VOCABULARIES, Vocabulary, quoted
from bot.errors import InputError

MAX_BYTES = 64 * 1024
MAX_VALUES = 5000
MAX_DEPTH = 8
MAX_VALUE_LENGTH = 256
MAX_GUIDANCE = 2000
NOT_UTF8 = "the file is not UTF-8 text; save it as UTF-8"

_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)")
_NEEDS_QUOTES = "put a value in quotes if it starts with * @ ! or & or holds [ ] { } or a colon"
_SELECTORS = ("members", "paths", "repositories", "labels", "codeowner")
_EXAMPLES = {"teams": "payments: {paths: [pay]}", "people": "login: [name]", "themes": "heading: [...]"}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_TEAM_NAME = re.compile(r"\w[\w .&+-]{0,39}")
_WORDS: dict[Any, Vocabulary[Any]] = VOCABULARIES | {
    model: Vocabulary(dict.fromkeys(model.model_fields, ())) for model in (Config, Team, Hide, Ignore)
}
"""By type, the values that it may have, or its keys."""


class ConfigError(InputError):
    """A digest.yml that cannot be used. The message is plain text, and may quote the file."""

    def __init__(self, problem: str, *, line: int | None = None, key: str | None = None) -> None:
        super().__init__(": ".join(part for part in (line and f"line {line}", key, problem) if part))


def line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def is_null(node: yaml.Node) -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")


def read_document(text: str) -> yaml.Node | None:
    """Readers put the replacement character for bytes that are not UTF-8."""
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise ConfigError(NOT_UTF8)
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise ConfigError(f"the file is larger than {MAX_BYTES // 1024} KB")
    text = text.replace("\u00a0", " ")  # as copied from a web page
    try:
        _check_limits(text)
        documents = [node for node in yaml.compose_all(text, yaml.SafeLoader) if not is_null(node)]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError("the file holds a control character; save it as UTF-8 text", line=line) from None
    except (ValueError, OverflowError):
        raise ConfigError("a \\ escape in double quotes is not valid; use single quotes") from None
    if len(documents) > 1:
        raise ConfigError('a second document starts here; remove the "---" above it', line=line_of(documents[1]))
    return documents[0] if documents else None


def _check_limits(text: str) -> None:
    """Counts values as if aliases were written out, before any tree is built."""
    count = 0
    sizes: dict[str | None, int] = {}
    enclosing: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.SafeLoader):
        line = event.start_mark.line + 1 if event.start_mark else None
        if (tag := getattr(event, "tag", None)) and not _STANDARD_TAG.fullmatch(tag):
            raise ConfigError(f"{quoted(tag)} is read as a YAML tag; {_NEEDS_QUOTES}", line=line)
        if isinstance(event, yaml.CollectionStartEvent):
            enclosing.append((event.anchor, count))
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = enclosing.pop()
            sizes[anchor] = count - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + event.value.count(",")  # it may be a list without brackets
            count += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, 1)
        if count > MAX_VALUES:
            raise ConfigError(f"the file holds more than {MAX_VALUES} values, counting what aliases repeat", line=line)
        if len(enclosing) > MAX_DEPTH:
            raise ConfigError(f"values are nested more than {MAX_DEPTH} deep", line=line)


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> ConfigError:
    # An unclosed bracket or quote, or a key without its colon, is only noticed lines later.
    noticed_later = re.search("flow|quoted|simple key", error.context or "")
    mark = error.context_mark if noticed_later and error.context_mark else error.problem_mark
    index = mark.line if mark else 0
    source = "".join(text.splitlines()[index : index + 1])
    problem = f"{quoted(source.strip())} is not valid YAML; {_syntax_advice(error, source)}"
    return ConfigError(problem, line=index + 1)


def _syntax_advice(error: yaml.MarkedYAMLError, source: str) -> str:
    if "'\\t'" in (error.problem or ""):
        return "use spaces, not tabs"
    if source.startswith("```"):
        return "remove the Markdown fence"
    if "escape" in (error.problem or ""):
        return "use single quotes around a value with a backslash"
    if "quoted" in (error.context or "") or source.count("[") > source.count("]") or "<stream end>" in str(error):
        return "close its quote or bracket"
    if re.search(r"[\s,\[][*@!&%`]|\w\[|: .*: ", source):
        return _NEEDS_QUOTES
    return 'check the indentation here and above, and write each setting as "key: value"'


def read_values(root: yaml.Node) -> tuple[dict[str, Any], dict[str, int]]:
    """The keys that the file sets, and the line of each."""
    return _value(root, Config, ""), {key: line_of(at) for key, at, _ in _entries(root, "", _WORDS[Config])}


@contextmanager
def _blaming(node: yaml.Node, key: str) -> Iterator[None]:
    """Gives a ValueError its place in the file."""
    try:
        yield
    except ValueError as error:
        raise ConfigError(str(error), line=line_of(node), key=key) from None


def _value(node: yaml.Node, kind: Any, key: str, tidy: Callable[[str], str] = str) -> Any:
    """`key` is its place in the file. `tidy` is applied to each text in it, and may raise ValueError."""
    kind = get_args(kind)[0] if NoneType in get_args(kind) else kind
    with _blaming(node, key):
        if reader := {"teams": _teams, "people": _people, "guidance": _guidance}.get(key):
            return reader(node)
        if kind in (Config, Team, Hide, Ignore):
            return {
                name: _value(own, kind.model_fields[name].annotation, f"{key}.{name}".lstrip("."), _TIDY.get(name, str))
                for name, _, own in _entries(node, key, _WORDS[kind])
            }
        if get_origin(kind) is dict:
            keys, values = get_args(kind)
            entries = _entries(node, key, _WORDS.get(keys))
            return {name: _value(own, values, f"{key}.{name}") for name, _, own in entries}
        if get_origin(kind) is tuple:
            items = (_value(item, get_args(kind)[0], key, tidy) for item in _items(node) if not is_null(item))
            return tuple(dict.fromkeys(items))
        text = _scalar(node)
        if kind in _WORDS and not _WORDS[kind].find(text):
            raise ValueError(f"unknown value {quoted(text)}; {_WORDS[kind].advice(text)}")
        return _WORDS[kind].find(text) if kind in _WORDS else tidy(text)


def _entries(node: yaml.Node, parent: str, keys: Vocabulary[str] | None) -> Iterator[tuple[str, yaml.Node, yaml.Node]]:
    """Each key, its node and its value. Except for a team's name, a key without a value counts as not set."""
    if not isinstance(node, yaml.MappingNode):
        found = quoted(node.value) if isinstance(node, yaml.ScalarNode) else "a list"
        example = f"{keys.words[0]}: ..." if keys else _EXAMPLES[parent]
        raise ValueError(f'expected lines like "{example}", not {found}')
    lines: dict[str, int] = {}
    for at, value in node.value:
        with _blaming(at, parent):
            key = _known_key(_scalar(at), parent, keys) if keys else _scalar(at)
            if (same := team_key(key) if parent == "teams" else key.casefold()) in lines:
                raise ValueError(f"{quoted(key)} is already set on line {lines[same]}")
        lines[same] = line_of(at)
        if parent == "teams" or not is_null(value):
            yield key, at, value


def _known_key(typed: str, parent: str, keys: Vocabulary[str]) -> str:
    if key := keys.find(typed):
        return key
    of_file, of_ignore, of_team = (_WORDS[model].find(typed) for model in (Config, Ignore, Team))
    advice = keys.advice(typed)
    if parent and of_file:
        advice = "it can be set only for the whole file" if keys is _WORDS[Team] else "remove its indentation"
    elif not parent and of_ignore and of_team:
        advice = 'for a digest of these, put it in a team under "teams:"; to leave them out, indent it under "ignore:"'
    elif not parent and (of_ignore or of_team):
        advice = 'indent it under "ignore:"' if of_ignore else 'put it in a team under "teams:"'
    raise ValueError(f"unknown key {quoted(typed)}; {advice}")


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        hint = "; put it in quotes if it holds a colon" if isinstance(node, yaml.MappingNode) else ", not a list"
        raise ValueError(f"expected a single value{hint}")
    text = " ".join(node.value.split())
    if not 0 < len(text) <= MAX_VALUE_LENGTH or _UNPRINTABLE.search(text):
        raise ValueError(f"a value must be text of 1 to {MAX_VALUE_LENGTH} characters")
    return text


def _guidance(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or len(node.value) > MAX_GUIDANCE:
        raise ValueError(f"expected text of up to {MAX_GUIDANCE:,} characters; put it in quotes if it holds a colon")
    return " ".join(_UNPRINTABLE.sub(" ", node.value).split())


def _items(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    if isinstance(node, yaml.ScalarNode) and not node.style:  # a list whose brackets were left off
        parts = re.split(r",(?![^{]{0,256}\})", node.value)
        return [yaml.ScalarNode(node.tag, part, node.start_mark) for part in parts if part.strip()]
    return [node]


def _repository(text: str) -> str:
    return re.sub(r"^(https?://[^/]+|github\.com)/", "", text).rstrip("/").removesuffix(".git")


def _day(text: str) -> str:
    return {"first": "1", "last": "31"}.get(text.lower()) or re.sub(r"(?<=\d)(st|nd|rd|th)$", "", text.lower())


def _hour(text: str) -> str:
    if clock := re.fullmatch(r"(0?[1-9]|1[0-2])(?::00)? ?([ap])m", text.lower()):
        return str(int(clock[1]) % 12 + 12 * (clock[2] == "p"))
    return text.removesuffix(":00")


def _channel(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,50}", text):
        raise ValueError("expected a channel's name, such as engineering; the server's operator sets its address")
    return text.lower()


def _zone(text: str) -> str:
    if zone := _zones().get(text.casefold().replace(" ", "_")):
        return zone
    # No guess for an offset: Etc/GMT+2 looks close to GMT+2, and lies west of Greenwich.
    spellings = Vocabulary({zone: [zone.rpartition("/")[2]] for zone in sorted(_zones().values()) if "/" in zone})
    nearest = None if re.search(r"\d", text) else spellings.nearest(text, cutoff=0.75)
    advice = f'did you mean "{nearest}"?' if nearest else "use a name like Europe/Berlin or America/New_York"
    raise ValueError(f"unknown time zone {quoted(text)}; {advice}")


@cache
def _zones() -> dict[str, str]:
    return {name.casefold(): name for name in zoneinfo.available_timezones() - {"localtime", "Factory"}}


def _language(text: str) -> str:
    """A code such as `de` or `pt-BR`, or a language's English name."""
    from babel import Locale, UnknownLocaleError  # slow to import, and few files name a language

    codes = {name.casefold(): code for code, name in Locale("en").languages.items()}
    try:
        return str(Locale.parse(codes.get(text.casefold(), text.replace("-", "_"))))
    except (ValueError, UnknownLocaleError):
        raise ValueError(f"unknown language {quoted(text)}; use a code like de, es, ja or zh") from None


def _path(text: str) -> str:
    pattern = text.removeprefix(".") if text.startswith("./") else text
    try:
        GitIgnoreSpec.from_lines([pattern], backend="simple")
    except (ValueError, re.error):
        raise ValueError(f"{quoted(text)} is not a .gitignore pattern") from None
    return pattern


def _people(node: yaml.Node) -> dict[str, tuple[str, ...]]:
    people, owners = dict[str, tuple[str, ...]](), dict[str, str]()
    for typed, at, value in _entries(node, "people", None):
        with _blaming(at, "people"):
            if not re.fullmatch(r"[\w-]+", login := typed.removeprefix("@"), re.ASCII):
                raise ValueError(f"{quoted(typed)} is not a GitHub login")
            people[login] = _value(value, tuple[str, ...], f"people.{login}", _TIDY["authors"])
            for name in (login, *people[login]):
                if (owner := owners.setdefault(name.casefold(), login)) != login:
                    raise ValueError(f"{quoted(name)} is already listed for {owner}")
    return people


def _teams(node: yaml.Node) -> dict[str, dict[str, Any]]:
    teams = {}
    for name, at, value in _entries(node, "teams", None):
        if not _TEAM_NAME.fullmatch(name):
            problem = f"{quoted(name)} cannot name a team; use up to 40 letters, digits, spaces and hyphens"
            raise ConfigError(problem, line=line_of(at), key="teams")
        with _blaming(at, f"teams.{name}"):
            teams[name] = {} if is_null(value) else _value(value, Team, f"teams.{name}")
            if not any(map(teams[name].get, _SELECTORS)):
                raise ValueError(f"a team needs a selector; give it at least one of {', '.join(_SELECTORS)}")
            if "release" in teams[name].get("schedule", ()):
                raise ValueError("a release covers a whole repository; give a team another schedule")
    return teams


def _member(text: str) -> str:
    if re.fullmatch(r"@?[\w-]+/[\w.-]+", text):
        raise ValueError(f'{quoted(text)} is a GitHub team; list its logins, or give it as "codeowner"')
    return text.removeprefix("@")


_TIDY: dict[str, Callable[[str], str]] = {
    "repositories": _repository,
    "hub": _repository,
    "drafts": _repository,
    "send": _channel,
    "timezone": _zone,
    "day": _day,
    "hour": _hour,
    "language": _language,
    "paths": _path,
    "members": _member,
    "branches": lambda text: text.removeprefix("refs/heads/"),
    "authors": lambda text: text.removeprefix("@"),
}
"""By key, wherever it stands."""
