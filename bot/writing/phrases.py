"""A post's fixed phrases in the digest's language, from the gettext catalogues in templates/locales."""

import re
from collections.abc import Sequence
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO

from msgspec import Struct

from bot.config.digest_yml import Kind
from bot.domain.period import Period
from bot.resources import TEMPLATES
from bot.writing.narrative import Span
from bot.writing.spans import Parts

KIND_HEADINGS: dict[Kind, str] = {
    "feature": "Features",
    "fix": "Fixes",
    "perf": "Performance",
    "refactor": "Refactoring",
    "docs": "Documentation",
    "test": "Tests",
    "ci": "CI",
    "build": "Build",
    "chore": "Maintenance",
    "revert": "Reverts",
}
CATALOGUES = TEMPLATES / "locales"


class Phrases(Struct, frozen=True):
    language: str = "en"
    translations: NullTranslations = NullTranslations()

    def say(self, phrase: str, **values: str | int) -> str:
        words = {name: self.number(value) if isinstance(value, int) else value for name, value in values.items()}
        return self.translations.gettext(phrase).format(**words)

    def count(self, one: str, several: str, count: int, **values: object) -> str:
        return self.translations.ngettext(one, several, count).format(count=self.number(count), **values)

    def around(self, phrase: str, parts: Parts) -> Parts:
        """For a phrase whose one placeholder holds links."""
        before, after = re.split(r"\{\w+\}", self.translations.gettext(phrase))
        return [Span(before), *parts, Span(after)]

    def number(self, number: int) -> str:
        if self.language == "en":  # Babel is slow to import, and most digests do without it.
            return f"{number:,}"
        from babel.numbers import format_decimal

        return format_decimal(number, locale=self.language)

    def name_of(self, period: Period) -> str:
        """A period has its name only in English; its key, such as 2025-08, serves any language."""
        return period.name if self.language == "en" else str(period)

    def series(self, members: Sequence[str]) -> str:
        *rest, last = members
        return self.say("{others} and {last}", others=self.say(", ").join(rest), last=last) if rest else last


ENGLISH = Phrases()


@cache
def phrases_in(language: str) -> Phrases:
    """English for a language that has no catalogue."""
    path = CATALOGUES / f"{language.partition('_')[0]}.po"
    if not path.exists():
        return ENGLISH
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    write_mo(compiled, read_po(BytesIO(path.read_bytes())))
    return Phrases(language, GNUTranslations(BytesIO(compiled.getvalue())))
