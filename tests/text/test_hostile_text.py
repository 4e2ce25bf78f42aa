import random

import pytest

from bot.app.commands.grammar import Command
from bot.app.commands.parse import parse_comment
from bot.config.load_digest_yml import parse
from bot.github.webhook_payloads import may_hold_command
from bot.text.descriptions import read_description
from bot.text.globs import matches_name, path_matcher
from tests.fuzz import TARGETS, hostile_text


@pytest.mark.filterwarnings("ignore:Possible :FutureWarning")
@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_answers_hostile_text_and_answers_alike_twice(name):
    rng = random.Random(1)
    target = TARGETS[name]
    for _ in range(15):
        text, recipe = hostile_text(rng, target.fragments, min(target.size, 2000))
        assert repr(target.read(text)) == repr(target.read(text)), recipe


def test_a_command_is_found_beside_hostile_markdown():
    assert parse_comment("/digest help\n" + "![" * 32_000, "bot") == [Command("help")]
    assert parse_comment("\n" * 65_000 + "/digest help", "bot") == [Command("help")]
    assert not may_hold_command("a" + "\n" * 65_000 + "b")


def test_prose_before_hostile_markdown_is_read():
    assert read_description("It failed.\n\n" + "> - " * 16_000).sentences == ("It failed.",)


def test_a_glob_may_have_any_number_of_stars():
    [glob] = parse(f"ignore:\n  paths: ['{'*a' * 30}.md']").values["ignore"]["paths"]
    assert [path_matcher([glob])("a" * 200 + suffix) for suffix in (".md", ".txt")] == [True, False]
    assert [matches_name("a" * 200 + suffix, [glob]) for suffix in (".md", ".txt")] == [True, False]


def test_the_last_of_many_patterns_decides():
    matches = path_matcher(["*.md", *(f"folder{count}/" for count in range(120)), "!README.md", "[z-a]"])
    assert [matches(path) for path in ("a.md", "README.md", "folder99/a.py", "\udc80.py")] == [True, False, True, False]


def test_many_long_globs_do_not_outgrow_the_matcher():
    matches = path_matcher([f"{'?' * 245}{count}" for count in range(60)])
    assert [matches("a" * 245 + ending) for ending in ("59", "x")] == [True, False]
