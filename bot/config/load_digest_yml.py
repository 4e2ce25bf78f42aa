"""Reads a digest.yml as people write it, and lays a repository's over its organisation's.

Scalars stay text unless their type in `Config` says otherwise, so the label `no` is read as typed.
"""

import re
import zoneinfo
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_origin

import yaml
from pathspec import GitIgnoreSpec
from pydantic import TypeAdapter, ValidationError

from bot.config.digest_yml import Config, Hide, Ignore, Team, team_key
from bot.config.fixed_words import VOCABULARIES, Vocabulary, quoted
from bot.errors import InputError

MAX_BYTES = 64 * 1024
MAX_VALUES = 5000
MAX_DEPTH = 8
MAX_VALUE_LENGTH = 256
MAX_GUIDANCE = 2000
NOT_UTF8 = "the file is not UTF-8 text; save it as UTF-8"

_ORGANIZATION_ONLY = ("hub", "drafts", "include_private", "repositories")
_NULL = "tag:yaml.org,2002:null"
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)")
_NEEDS_QUOTES = "put a value in quotes if it starts with * @ ! or & or holds [ ] { } or a colon"
_SELECTORS = ("members", "paths", "repositories", "labels", "codeowner")
_EXAMPLES = {"teams": "payments: {paths: [pay]}", "people": "login: [name]", "themes": "heading: [...]"}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_MODELS: tuple[Any, ...] = Config, Team, Hide, Ignore
_KEYS = {model: Vocabulary(dict.fromkeys(model.__annotations__, ())) for model in _MODELS}
_validated = TypeAdapter(Config).validate_python
_EXPECTED = {
    "day": "a day from 1 to 31",
    "hour": "a whole hour from 0 to 23",
    "min_changes": "a whole number from 1 up",
    "hub": "a repository, written as name or owner/name",
    "drafts": "a repository, written as name or owner/name",
}


class ConfigError(InputError):
    """A digest.yml that cannot be used. The message is plain text, and may quote the file."""

    def __init__(self, problem: str, line: int | None = None, key: str | None = None) -> None:
        super().__init__(": ".join(part for part in (line and f"line {line}", key, problem) if part))


@dataclass(frozen=True)
class ConfigFile:
    """The keys that one valid file sets."""

    values: Mapping[str, Any]
    lines: Mapping[str, int]
    warnings: tuple[str, ...]
    """One line for each key that is set and has no effect."""
    text: str


def parse(text: str, *, organization: bool = True) -> ConfigFile:
    lines: dict[str, int] = {}
    typed = _value(root, Config, "", lines) if (root := _document(text)) else {}
    try:
        config = _validated(typed)
    except ValidationError as error:
        key = min((str(problem["loc"][0]) for problem in error.errors()), key=lines.__getitem__)
        expected = _EXPECTED.get(key, "true or false")
        raise ConfigError(f"{quoted(typed[key])} is not {expected}", lines[key], key) from None
    for key, problem in _contradictions(config):
        raise ConfigError(problem, lines[key], key)
    if organization:
        _check_hub(config, lines)
    values = typed | {key: getattr(config, key) for key in typed if isinstance(typed[key], str)}
    stray = ((key, "counts only in the organisation's file") for key in _ORGANIZATION_ONLY if values.get(key))
    idle = _without_effect(config) if organization else stray
    return ConfigFile(values, lines, tuple(f"line {lines[key]}: {key}: {why}" for key, why in idle), text)


def resolve(organization: ConfigFile | None, repository: ConfigFile | None) -> Config:
    """Raises ConfigError if the repository's file asks for organization digests and there is no hub."""
    values = dict(organization.values) if organization else {}
    if repository:
        values.pop("teams", None)  # the organisation's teams are posted in the hub
    for key, value in (repository.values if repository else {}).items():
        if key not in _ORGANIZATION_ONLY:
            values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
    if "themes" in values:
        values["themes"] = {heading: terms for heading, terms in values["themes"].items() if terms}
    config = _validated(values)
    _check_hub(config, repository.lines if repository else {})
    return config


def read_file(path: Path | str, *, organization: bool = True) -> ConfigFile:
    try:
        with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
            return parse(file.read(MAX_BYTES + 1), organization=organization)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def _check_hub(config: Config, lines: Mapping[str, int]) -> None:
    if "organization" in config.digests and not config.hub:
        problem = '"organization" needs a hub; add "hub: REPOSITORY" to the organisation\'s digest.yml'
        raise ConfigError(problem, lines.get("digests"), "digests")


def _contradictions(config: Config) -> Iterator[tuple[str, str]]:
    for name, team in config.teams.items():
        if not any(getattr(team, selector) for selector in _SELECTORS):
            yield f"teams.{name}", f"a team needs a selector; give it at least one of {', '.join(_SELECTORS)}"
        if "release" in (team.schedule or ()):
            yield f"teams.{name}", "a release covers a whole repository; give a team another schedule"
    owners: dict[str, str] = {}
    for login, names in config.people.items():
        for name in (login, *names):
            if (owner := owners.setdefault(name.casefold(), login)) != login:
                yield f"people.{login}", f"{quoted(name)} is already listed for {owner}"


def _without_effect(config: Config) -> Iterator[tuple[str, str]]:
    if config.include_private and not (config.hub or config.drafts):
        yield "include_private", "does nothing without hub or drafts"
    if config.teams and not config.hub:
        yield "teams", "in the organisation's file they need a hub to be posted in"
    schedules = {*config.schedule, *(each for team in config.teams.values() for each in config.schedule_of(team))}
    if config.schedule == ("release",) and set(config.digests) - {"repository"}:
        yield "schedule", "only repositories have release digests; add monthly for the other digests"
    if "weekly" not in schedules and config.weekday != Config().weekday:
        yield "weekday", "does nothing without schedule: weekly"
    if schedules <= {"weekly", "release"} and config.day != Config().day:
        yield "day", "does nothing for weekly and release digests; weekday sets the day of the week"
    if config.post_as != "discussion" and config.category != Config().category:
        yield "category", "does nothing without post_as: discussion"


def _document(text: str) -> yaml.Node | None:
    """Readers put the replacement character for bytes that are not UTF-8."""
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise ConfigError(NOT_UTF8)
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise ConfigError(f"the file is larger than {MAX_BYTES // 1024} KB")
    text = text.replace("\u00a0", " ")  # as copied from a web page
    try:
        _check_limits(text)
        documents = [node for node in yaml.compose_all(text, yaml.SafeLoader) if node.tag != _NULL]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError("the file holds a control character; save it as UTF-8 text", line) from None
    except (ValueError, OverflowError):
        raise ConfigError("a \\ escape in double quotes is not valid; use single quotes") from None
    if len(documents) > 1:
        raise ConfigError('a second document starts here; remove the "---" above it', _line(documents[1]))
    return documents[0] if documents else None


def _check_limits(text: str) -> None:
    """Counts values as if aliases were written out, before any tree is built."""
    count = 0
    sizes: dict[str | None, int] = {}
    enclosing: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.SafeLoader):
        line = event.start_mark.line + 1 if event.start_mark else None
        if (tag := getattr(event, "tag", None)) and not _STANDARD_TAG.fullmatch(tag):
            raise ConfigError(f"{quoted(tag)} is read as a YAML tag; {_NEEDS_QUOTES}", line)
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
            raise ConfigError(f"the file holds more than {MAX_VALUES} values, counting what aliases repeat", line)
        if len(enclosing) > MAX_DEPTH:
            raise ConfigError(f"values are nested more than {MAX_DEPTH} deep", line)


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> ConfigError:
    # An unclosed bracket or quote, or a key without its colon, is only noticed lines later.
    noticed_later = re.search("flow|quoted|simple key", error.context or "")
    mark = error.context_mark if noticed_later and error.context_mark else error.problem_mark
    index = mark.line if mark else 0
    source = "".join(text.splitlines()[index : index + 1])
    if re.search(r"[\s,\[][*@!&%`]|\w\[|: .*: ", source):
        advice = _NEEDS_QUOTES
    elif "'\\t'" in str(error):
        advice = "use spaces, not tabs"
    else:
        advice = 'close each quote and bracket, check the indentation, and write each setting as "key: value"'
    return ConfigError(f"{quoted(source.strip())} is not valid YAML; {advice}", index + 1)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _value(node: yaml.Node, kind: Any, key: str, lines: dict[str, int], tidy: Callable[[str], str] = str) -> Any:
    """`key` is its place in the file, and `lines` gains those of the keys in it. `tidy` is applied to each text."""
    kind = get_args(kind)[0] if NoneType in get_args(kind) else kind
    try:
        if kind in _KEYS or get_origin(kind) is dict:
            return dict(_entries(node, kind, key, lines))
        if get_origin(kind) is tuple:
            items = (_value(item, get_args(kind)[0], key, lines, tidy) for item in _items(node) if item.tag != _NULL)
            return tuple(dict.fromkeys(items))
        text = _scalar(node, range(MAX_GUIDANCE + 1) if key == "guidance" else range(1, MAX_VALUE_LENGTH + 1))
        if (words := VOCABULARIES.get(kind)) and not words.find(text):
            raise ValueError(f"unknown value {quoted(text)}; {words.advice(text)}")
        return words.find(text) if words else tidy(text)
    except ValueError as error:
        raise ConfigError(str(error), _line(node), key) from None


def _entries(node: yaml.Node, kind: Any, parent: str, lines: dict[str, int]) -> Iterator[tuple[str, Any]]:
    """Of a model or a dict. Except for a team's name, a key without a value counts as not set."""
    known = _KEYS.get(kind) or VOCABULARIES.get(get_args(kind)[0])
    if not isinstance(node, yaml.MappingNode):
        found = quoted(node.value) if isinstance(node, yaml.ScalarNode) else "a list"
        example = f"{known.words[0]}: ..." if known else _EXAMPLES[parent]
        raise ValueError(f'expected lines like "{example}", not {found}')
    tidy_key = partial(_known_key, parent, known) if known else _TIDY_KEYS.get(parent, str)
    seen: dict[str, int] = {}
    for at, own in node.value:
        name = _value(at, str, parent, lines, tidy_key)
        if (same := team_key(name) if parent == "teams" else name.casefold()) in seen:
            raise ConfigError(f"{quoted(name)} is already set on line {seen[same]}", _line(at), parent)
        key = f"{parent}.{name}".lstrip(".")
        seen[same] = lines[key] = _line(at)
        if own.tag == _NULL:
            yield from [(name, {})] if parent == "teams" else ()
        elif kind in _KEYS:
            yield name, _value(own, kind.__annotations__[name], key, lines, _TIDY.get(name, str))
        else:
            yield name, _value(own, get_args(kind)[1], key, lines, _TIDY.get(parent, str))


def _known_key(parent: str, keys: Vocabulary[str], typed: str) -> str:
    if key := keys.find(typed):
        return key
    places = {Team: 'put it in a team under "teams:"', Ignore: 'indent it under "ignore:"'}
    elsewhere = {Config: "remove its indentation"} if parent else places
    advice = ", or ".join(how for model, how in elsewhere.items() if _KEYS[model].find(typed))
    raise ValueError(f"unknown key {quoted(typed)}; {advice or keys.advice(typed)}")


def _scalar(node: yaml.Node, lengths: range) -> str:
    if not isinstance(node, yaml.ScalarNode):
        hint = "; put it in quotes if it holds a colon" if isinstance(node, yaml.MappingNode) else ", not a list"
        raise ValueError(f"expected a single value{hint}")
    text = " ".join(node.value.split())
    if len(text) not in lengths or _UNPRINTABLE.search(text):
        raise ValueError(f"a value must be text of {lengths[0]} to {lengths[-1]:,} characters")
    return text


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


def _login(text: str) -> str:
    if not re.fullmatch(r"@?[\w-]+", text, re.ASCII):
        raise ValueError(f"{quoted(text)} is not a GitHub login")
    return text.removeprefix("@")


def _team_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w .&+-]{0,39}", text):
        raise ValueError(f"{quoted(text)} cannot name a team; use up to 40 letters, digits, spaces and hyphens")
    return text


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
    "people": lambda text: text.removeprefix("@"),
}
"""By key, wherever it stands."""
_TIDY_KEYS: dict[str, Callable[[str], str]] = {"people": _login, "teams": _team_name}
