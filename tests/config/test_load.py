import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from bot.config.digest_yml import Config, Ignore
from bot.config.load_digest_yml import MAX_BYTES, ConfigError, parse, read_file, resolve
from tests.config.schema import schema_text

SCHEMA = Path(__file__).parents[2] / "docs" / "digest.schema.json"
FULL = """\
language: de
audience: executives
enabled: true
digests: [repository, contributor, organization]
post_as: discussion
category: Team news
hub: acme/digests
drafts: drafts
include_private: true
timezone: Europe/Berlin
day: 31
hour: 0
style: brief
branches: [release/*]
labels:
  fix: [regression]
themes:
  Café: [espresso, "menu/**"]
ignore:
  authors: [tidy]
  labels: [wip]
  paths: [vendor/]
people: {octocat: [Mona Lisa, mona@acme.test]}
repositories: ["*", "!old-*"]
teams: {payments: {paths: [pay]}}
schedule: [weekly, monthly]
weekday: friday
min_changes: 3
send: [news]
signals: true
guidance: Readers run it in production.
hide: {tags: [admin], labels: [internal], paths: [tools/]}
"""


def read(text):
    return resolve(parse(text), None)


def error_of(text):
    with pytest.raises(ConfigError) as caught:
        parse(text)
    return str(caught.value)


def test_every_key_is_read():
    assert set(yaml.safe_load(FULL)) == set(Config.__annotations__)
    assert read(FULL) == TypeAdapter(Config).validate_python(yaml.safe_load(FULL))


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + FULL, FULL.replace("\n", "\r\n"), FULL.replace("\n", "\r"), f"---\n{FULL}---\n", FULL.rstrip()],
    ids=["byte-order mark", "CRLF", "CR", "document marks", "no final newline"],
)
def test_how_the_file_was_saved_does_not_matter(saved, tmp_path):
    (tmp_path / "digest.yaml").write_bytes(saved.encode())
    assert resolve(read_file(tmp_path / "digest.yaml"), None) == read(saved) == read(FULL)


@pytest.mark.parametrize("text", ["", "\ufeff", "# nothing yet\n", "---\n", "{}", "hub:\nlabels:\nignore:\n  paths:\n"])
def test_an_empty_file_gives_the_defaults(text):
    assert read(text) == resolve(None, None) == Config()


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("Post-As: Discussions", "post_as", "discussion"),
        ("style: ｂｒｉｅｆ", "style", "brief"),
        ("includePrivate: YES", "include_private", True),
        ("enabled: 'False'", "enabled", False),
        ("digests: Contributors", "digests", ("contributor",)),
        ("hub: h\ndigests: repo, Organisation, repository", "digests", ("repository", "organization")),
        ("ignore:\n\u00a0\u00a0labels:\u00a0wip", "ignore", Ignore(labels=("wip",))),
        ("digests: []", "digests", ()),
        ("time_zone: america/new york", "timezone", "America/New_York"),
        ("timezone: utc", "timezone", "UTC"),
        ("hub: https://github.com/acme/digests.git/", "hub", "acme/digests"),
        ("hub: .github", "hub", ".github"),
        ("hub: 2025", "hub", "2025"),
        ("day: 2nd", "day", 2),
        ("day: Last", "day", 31),
        ("hour: 010", "hour", 10),
        ("hour: 17:00", "hour", 17),
        ("hour: 12am", "hour", 0),
        ("hour: 5 PM", "hour", 17),
        ("branches: [1.10, refs/heads/next]", "branches", ("1.10", "next")),
        ("labels: {Bugs: [no, 'a, b']}", "labels", {"fix": ("no", "a, b")}),
        ("themes:\n  2026: src/{a,b}/*", "themes", {"2026": ("src/{a,b}/*",)}),
        ("ignore: {Authors: '@tidy', paths: ./gen/}", "ignore", Ignore(authors=("tidy",), paths=("/gen/",))),
        ("labels: {ci: &both [a, b], build: *both}", "labels", {"ci": ("a", "b"), "build": ("a", "b")}),
    ],
)
def test_ordinary_variations(text, key, value):
    assert getattr(read(text), key) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("day: 1\ndigest: [repository]", 'line 2: unknown key "digest"; did you mean "digests"?'),
        (
            "digests:\n- repository\n- contributer",
            'line 3: digests: unknown value "contributer"; did you mean "contributor"?',
        ),
        ("style: poem", 'line 1: style: unknown value "poem"; use one of brief, standard, detailed'),
        ("ignore:\n  auhtors: [a]", 'line 2: ignore: unknown key "auhtors"; did you mean "authors"?'),
        ("ignore:\nauthors: [a]", 'line 2: unknown key "authors"; indent it under "ignore:"'),
        ("ignore:\n  style: brief", 'line 2: ignore: unknown key "style"; remove its indentation'),
        ("labels:\n  featur: [a]", 'line 2: labels: unknown key "featur"; did you mean "feature"?'),
        (
            "timezone: Europe/Berlim",
            'line 1: timezone: unknown time zone "Europe/Berlim"; did you mean "Europe/Berlin"?',
        ),
        ("timezone: Tokyo", 'did you mean "Asia/Tokyo"?'),
        ("timezone: GMT+2", "use a name like Europe/Berlin"),
        ("timezone: ../../etc/passwd", "line 1: timezone: unknown time zone"),
        ("\nday: 32", 'line 2: day: "32" is not a day from 1 to 31'),
        ("hour: 9:30", 'line 1: hour: "9:30" is not a whole hour from 0 to 23'),
        ("enabled: flase", 'line 1: enabled: "flase" is not true or false'),
        ("hub: a/b/c", 'line 1: hub: "a/b/c" is not a repository'),
        ("drafts: a/..", 'line 1: drafts: "a/.." is not a repository'),
        ("hub: [a, b]", "line 1: hub: expected a single value, not a list"),
        ("day: 1\nDay: 2", 'line 2: "day" is already set on line 1'),
        ("labels:\n  fix: a\n  bugs: b", 'line 3: labels: "fix" is already set on line 2'),
        ("day: 1\ndigests: organization", 'line 2: digests: "organization" needs a hub'),
        ("ignore: [a]", 'line 1: ignore: expected lines like "authors: ...", not a list'),
        ("style:brief", 'line 1: expected lines like "enabled: ...", not "style:brief"'),
        ("labels:\n  fix:\n  - type: bug", "line 3: labels.fix: expected a single value; put it in quotes"),
        ("ignore:\n\tpaths: [a]", 'line 2: "paths: [a]" is not valid YAML; use spaces, not tabs'),
        ("ignore:\n  paths: [*.md]", 'line 2: "paths: [*.md]" is not valid YAML; put a value in quotes'),
        ("ignore:\n  authors: [tidy[bot]]", "is not valid YAML; put a value in quotes"),
        ("ignore:\n  paths:\n  - !docs", 'line 3: "!docs" is read as a YAML tag'),
        ("digests: [repository\nday: 1", 'line 1: "digests: [repository" is not valid YAML; close each'),
        ("day: 1\nhour 2\nstyle: brief", 'line 2: "hour 2" is not valid YAML'),
        ("```yml\nday: 1\n```", 'line 1: "```yml" is not valid YAML'),
        ("day: 1\n---\nday: 2", "line 3: a second document starts here"),
        ("day: 1\nhub: a\x00", "line 2: the file holds a control character"),
        ("hub: !!python/object/apply:os.getcwd []", "is read as a YAML tag"),
        ("ignore: {paths: 'a\\'}", "is not a .gitignore pattern"),
        ('category: "\\ud800"', "line 1: category: a value must be text"),
        ('category: "\\UFFFFFFFF"', "escape"),
        ("labels: &loop {fix: *loop}", "expected a single value"),
    ],
)
def test_a_mistake_is_named(text, message):
    assert message in error_of(text)


def test_files_past_a_limit_are_refused():
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(40))
    assert "more than 5000 values" in error_of(bomb)
    assert "more than 5000 values" in error_of(f"themes:\n  a: &a {'x,' * 3000}x\n  b: *a")
    assert "nested more than 8 deep" in error_of("day: " + "[" * 60_000)
    assert "larger than 64 KB" in error_of("#" + "é" * (MAX_BYTES // 2))
    assert len(error_of("x" * 60_000)) < 200
    assert read("#" * MAX_BYTES) == Config()


PIECES = [
    *Config.__annotations__,
    "authors",
    "paths",
    "fix",
    ": ",
    "\n",
    "  ",
    "- ",
    *"[]{},'\"*&!|>?#%\\\t\u2028\x85a1",
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_a_config_or_one_line(text):
    try:
        assert read(text).zone
    except ConfigError as error:
        assert len(str(error).splitlines()) == 1


def test_a_repository_overrides_key_by_key():
    own = "style: standard\nbranches: []\nignore: {paths: docs/}\nlabels: {ci: infra}\nthemes: {Café: []}"
    config = resolve(parse(FULL), parse(own, organization=False))
    assert (config.style, config.branches, config.timezone) == ("standard", (), "Europe/Berlin")
    assert config.ignore == Ignore(authors=("tidy",), labels=("wip",), paths=("docs/",))
    assert config.labels == {"fix": ("regression",), "ci": ("infra",)}
    assert config.themes == {}


@pytest.mark.parametrize("organization", [True, False])
def test_a_repository_cannot_choose_where_work_goes(organization):
    own = parse("hub: elsewhere\ndrafts: other\ninclude_private: true", organization=organization)
    assert resolve(parse("hub: digests"), own) == Config(hub="digests")
    assert resolve(None, own) == Config()


def test_a_repository_relies_on_its_organisations_hub():
    own = parse("day: 2\ndigests: organization", organization=False)
    assert resolve(parse("hub: digests"), own).digests == ("organization",)
    with pytest.raises(ConfigError, match=r"line 2: digests: .* needs a hub"):
        resolve(None, own)


@pytest.mark.parametrize(("place", "warnings"), [("", 1), ("hub: digests", 0), ("drafts: drafts", 0)])
def test_include_private_warns_when_it_has_nowhere_to_apply(place, warnings):
    assert len(parse(f"include_private: true\n{place}").warnings) == warnings


def test_the_published_schema_is_current():
    assert SCHEMA.read_text("utf-8").strip() == schema_text(), (
        "run: python -m tests.config.schema > docs/digest.schema.json"
    )


@pytest.mark.parametrize(
    ("text", "valid"),
    [(FULL, True), ("digests: contributor", True), ("day: 32", False), ("dya: 1", False), ("labels: {x: a}", False)],
)
def test_the_schema_judges_files(text, valid):
    assert jsonschema.Draft202012Validator(json.loads(SCHEMA.read_bytes())).is_valid(yaml.safe_load(text)) is valid


def check_config(folder, *arguments):
    command = [sys.executable, "-m", "bot", "check-config", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_check_config_accepts_and_warns(tmp_path):
    (tmp_path / "d.yml").write_text("day: 2\nhub: digests")
    assert check_config(tmp_path, "d.yml") == (0, "d.yml is valid\n")
    status, output = check_config(tmp_path, "d.yml", "--repository")
    assert status == 0
    assert "d.yml: line 2: hub: counts only in the organisation's file" in output


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"dya: 2", 'd.yml: line 1: unknown key "dya"; did you mean "day"?'),
        ("day: 2".encode("utf-16"), "d.yml: the file is not UTF-8 text; save it as UTF-8"),
        (None, "cannot read d.yml: No such file or directory"),
    ],
)
def test_check_config_exits_2_with_one_line(content, line, tmp_path):
    if content:
        (tmp_path / "d.yml").write_bytes(content)
    assert check_config(tmp_path, "d.yml") == (2, f"digestbot: {line}\n")
