"""What stands behind a name: a person, a bot, an AI agent, a shared export account, or nobody in particular."""

import re
from functools import lru_cache
from typing import Literal

from bot.domain.change import Person
from bot.text.lexicon import read_table

Nature = Literal["person", "bot", "agent", "export", "placeholder"]

_NOREPLY = re.compile(r"(?:([0-9]+)\+)?([\w-]+(?:\[bot\])?)@users\.noreply\.([\w.-]+)", re.IGNORECASE | re.ASCII)
_PATTERNS = {
    f"{nature}.{field}": re.compile("|".join(f"(?:{entry})" for entry in entries), re.IGNORECASE)
    for nature, fields in read_table("accounts").items()
    for field, entries in fields.items()
}
_LONGEST = 300


def nature_of(person: Person) -> Nature:
    return nature(person.login, person.name, person.emails[:1], person.bot)


@lru_cache(maxsize=16_384)
def nature(login: str | None, name: str | None, emails: tuple[str, ...], bot: bool = False) -> Nature:
    spelled = [each for each in (login, name) if each]
    names = [without_bot_suffix(each) for each in spelled]
    own_address = any(not is_placeholder_email(email) for email in emails)
    bot = bot or any(each.lower().endswith(("[bot]", "(bot)")) for each in spelled)
    if _matches("agent.names", *names) or _matches("agent.emails", *emails) or _matches("agent.logins", login):
        return "agent"
    if _matches("agent.ambiguous", *names) and (bot or not (login or own_address)):
        return "agent"
    # On an account, the name is whatever its owner fancied; the login says more.
    judged = names[:1] if login and not bot else names
    if _matches("export.names", *judged) or _matches("export.emails", *emails):
        return "export"
    if bot or _matches("bot.names", *judged) or _matches("bot.emails", *emails):
        return "bot"
    if names and all(_matches("bot.handles", each) or _matches("bot.names", each) for each in names):
        return "bot"
    if login == "ghost" or (not login and all(map(is_placeholder_name, names))):
        return "placeholder"
    return "person"


@lru_cache(maxsize=16_384)
def is_placeholder_name(name: str) -> bool:
    return _matches("placeholder.names", name)


@lru_cache(maxsize=16_384)
def is_placeholder_email(email: str) -> bool:
    return _matches("placeholder.emails", email)


def is_routine(title: str) -> bool:
    """Whether a shared account's change is one that a script makes."""
    return _matches("export.routine", title)


def without_bot_suffix(name: str) -> str:
    return name[:-5].rstrip() if name.lower().endswith("[bot]") else name


@lru_cache(maxsize=16_384)
def noreply_account(email: str) -> tuple[str | None, str | None]:
    """The numeric id and the login that GitHub's private addresses spell out."""
    match = _NOREPLY.fullmatch(email)
    if not match or is_placeholder_email(email) or "gitlab" in match[3].lower():
        return None, None
    return match[1], match[2]


def _matches(pattern: str, *values: str | None) -> bool:
    return any(value is not None and _PATTERNS[pattern].fullmatch(value[:_LONGEST].strip()) for value in values)
