"""Feeds hostile text to everything that parses what strangers write: python -m tests.fuzz [--seconds N] [NAME...]

Slow patterns show on repetition, so each input repeats a few fragments up to the size that GitHub allows.
"""

import argparse
import random
import resource
import signal
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.analysis.classify.file_roles import generated_matcher
from bot.analysis.classify.kinds import classify
from bot.analysis.group.reverts import quoted_title
from bot.analysis.rank.quotations import best_reason
from bot.app.commands.grammar import refs_in
from bot.app.commands.parse import parse_comment
from bot.app.commands.plain_words import wishes_in
from bot.config.load_digest_yml import ConfigError, parse
from bot.github.webhook_payloads import may_hold_command
from bot.history.commit_messages import closed_issues, declares_ai, read_message
from bot.render.markdown_escaping import code, escape
from bot.text.changelogs import added_entries, plain_entry, read_changelog
from bot.text.globs import matches_name, path_matcher
from bot.text.titles import read_title
from tests.work import change, digest_of

MEMORY_CAP = 1 << 30
MARKDOWN = (
    *" \n\r\t`*_[]()<>!#-+=~|:.,\\\"'&@/1aA…\0é💥",
    *(
        "\n\n",
        "- ",
        "> ",
        "1. ",
        "## ",
        "```",
        "![",
        "](",
        "**",
        "<!--",
        "-->",
        "<details>",
        "</details>",
        "<a ",
        "    ",
    ),
    *("|-", "[a]: ", "- [x] ", "word ", ". A", "http://", "#1", "1.2", "---\n", "abc1234", "@a"),
)
COMMANDS = (
    "/digest ",
    "\n/digest ",
    "/digset help\n",
    "note ",
    "move #1 ",
    "month ",
    "hide ",
    "@bot ",
    "From: ",
    "opt ",
)
MESSAGES = (
    *('Revert "', "Reverts ", "fix: ", "feat(a)!: ", "[a]", ":a:", "AB-12 ", " (#1)", "Merge ", "Fixes #", "a-by:"),
    *("BREAKING CHANGE: ", "Release notes:\n", "Co-authored-by: ", "default ", "drop ", "because ", "2x faster "),
)
GLOBS = (*"*?/a.[]!\\-^ ", "**", "**/", "*a", "[a-z]", "[!a]", "[[:alpha:]]", "é")
YAML = (
    *" \n:,-[]{}\"'#&*!|>?\\a",
    ": ",
    "- ",
    "ignore:\n  paths: ",
    "themes: ",
    "branches: ",
    "timezone: ",
    "&a ",
    "*a ",
)
PATHS = ("a" * 250, "a/" * 200 + "b", "src/components/user_profile_settings_dialog.tsx", "\udc80")


@dataclass(frozen=True)
class Target:
    read: Callable[[str], object]
    fragments: tuple[str, ...]
    size: int = 65_536
    seconds: float = 1.0
    """The processor time that one input may take."""


def read_comment(text):
    commands = [parse_comment(opening + text, "bot") for opening in ("", "/digest help\n", "Hi @bot, ")]
    return may_hold_command(text), commands, wishes_in(text), refs_in(text[:2000])


def read_any_title(text):
    titled = replace(change(2, "Title"), title=text)
    return read_title(text), classify(text), quoted_title(text), digest_of([change(1, "Add paging"), titled])


def read_any_description(text):
    described = change(1, "Add paging", body=text)
    return best_reason(described, described.title), digest_of([described])


def read_any_message(text):
    return read_message(text, "a/b"), read_message(f"Title\n\n{text}"), closed_issues(text, "a/b"), declares_ai(text)


def read_any_changelog(text):
    return added_entries("", text), [plain_entry(entry.text) for entry in read_changelog(text)[:20]]


def read_config(text):
    with suppress(ConfigError):
        parse(text)


def match_glob(text):
    matches = path_matcher([f"{text}{count}" for count in range(60)])
    return [(matches(path), matches_name(path, [text])) for path in PATHS]


def read_attributes(text):
    is_generated = generated_matcher(text.replace("\n", " linguist-generated\n")[: len(text)] + " linguist-vendored")
    return [is_generated(path) for path in PATHS]


TARGETS = {
    "comment": Target(read_comment, MARKDOWN + COMMANDS * 3, seconds=2),
    "title": Target(read_any_title, MARKDOWN + MESSAGES * 2),
    "description": Target(read_any_description, MARKDOWN + MESSAGES),
    "message": Target(read_any_message, MARKDOWN + MESSAGES * 2),
    "changelog": Target(read_any_changelog, MARKDOWN, size=1_000_000, seconds=5),
    "config": Target(read_config, YAML, seconds=2),
    "glob": Target(match_glob, GLOBS, size=250),
    "gitattributes": Target(read_attributes, (*GLOBS, *'\n\n\n"'), seconds=2),
    "escaping": Target(lambda text: (escape(text), code(text)), MARKDOWN),
}


def hostile_text(rng, fragments, size):
    """An opening, one or two repeated units and an ending, with the recipe that makes it again."""
    opening, ending = ("".join(rng.choices(fragments, k=rng.randint(0, 3))) for _ in range(2))
    units = ["".join(rng.choices(fragments, k=rng.choice((1, 1, 2, 2, 3, 6)))) for _ in range(rng.choice((1, 1, 2)))]
    room = max(0, size - len(opening) - len(ending)) // len(units)
    counts = [room // len(unit) for unit in units]
    recipe = [repr(opening), *(f"{unit!r} * {count}" for unit, count in zip(units, counts, strict=True)), repr(ending)]
    return opening + "".join(map(str.__mul__, units, counts)) + ending, " + ".join(recipe)


def fuzz(name, seconds, rng):
    """Prints each input that fails, then the slowest. Returns whether all passed."""
    target = TARGETS[name]
    target.read("Load the word lists before the clock runs.")
    timings = []
    passed = True
    while sum(spent for spent, _ in timings) < seconds:
        text, recipe = hostile_text(rng, target.fragments, target.size)
        started = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, target.seconds)
        try:
            target.read(text)
        except Exception as error:
            passed = False
            print(f"{name}: {error!r:.200} on {recipe}")
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        timings.append((time.process_time() - started, recipe))
    slowest, recipe = max(timings)
    print(f"{name}: {len(timings)} inputs, the slowest {slowest:.2f} s: {recipe}", flush=True)
    return passed


def out_of_time(_signal, frame):
    raise TimeoutError(f"{frame.f_code.co_filename}:{frame.f_lineno}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=30, help="for each parser")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    if unknown := set(options.names) - set(TARGETS):
        parser.error(f"there is no parser {min(unknown)}")
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    signal.signal(signal.SIGPROF, out_of_time)
    warnings.filterwarnings("ignore", "Possible ", FutureWarning)  # `re`, on a glob such as `[[`
    print(f"seed {options.seed}")
    passed = [fuzz(name, options.seconds, random.Random(options.seed)) for name in options.names or TARGETS]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
