import re
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from bot.config.load_digest_yml import parse, resolve
from bot.errors import InputError
from bot.writing.editor.layout import HEADINGS
from bot.writing.phrases import CATALOGUES, KIND_HEADINGS

SOURCES = [("bot/render/*.py", "python"), ("bot/writing/**.py", "python"), ("templates/markdown/*.j2", "jinja2")]


@pytest.fixture(scope="module")
def phrases_in_use():
    keywords = {"say": None, "around": None, "count": (1, 2)}
    top = Path(__file__).parents[3]
    found = extract_from_dir(
        top, SOURCES, keywords=keywords, directory_filter=lambda path: Path(path).name[0] not in "._"
    )
    tables = (KIND_HEADINGS, HEADINGS)
    return {phrase for _, _, phrase, _, _ in found} | {phrase for table in tables for phrase in table.values()}


@pytest.mark.parametrize("language", ["de", "es", "ja", "zh"])
def test_a_catalogue_has_every_phrase_with_its_placeholders(language, phrases_in_use):
    with (CATALOGUES / f"{language}.po").open("rb") as file:
        messages = [message for message in read_po(file) if message.id]
    assert {message.id for message in messages} == phrases_in_use
    for message in messages:
        for translation in message.string if message.pluralizable else [message.string]:
            assert translation
            assert set(re.findall(r"\{\w+\}", translation)) == set(re.findall(r"\{\w+\}", str(message.id)))


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("de_AT", ["### Das Wichtigste", "Alle 4 Änderungen", "**Korrekturen**", "Vom Modell"]),
        ("ja", ["### ハイライト", "プルリクエスト 4 件"]),
        ("fr", ["### Highlights", "4 changes by 2 people."]),
    ],
)
def test_the_post_follows_the_catalogue(preview, repo, language, expected):
    repo.commit("chore: configure", {".github/digest.yml": f"language: {language}"}, date="2025-10-02")
    post = preview().out
    assert [phrase for phrase in expected if phrase not in post] == []


def test_a_language_is_read_as_people_write_it():
    typed = ("de", "DE", "German", "pt-br", "no")
    assert [resolve(None, parse(f"language: {each}")).language for each in typed] == ["de", "de", "de", "pt_BR", "no"]
    with pytest.raises(InputError, match="unknown language"):
        parse("language: ../de")
