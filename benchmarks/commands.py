"""Times the commands on one clone, each beside git or git-cliff, and prints one table.

python -m benchmarks.commands OWNER/NAME=CLONE --month 2025-03 [--contributor WHO] [--tag TAG] [--only ROW...]
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from datetime import UTC
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.invented import PARTS, THINGS
from bot.domain.period import Month, Period, TagRange, parse_period
from bot.git.clone import Clone, counted_branches
from bot.git.reader import CloneReader
from bot.git.source import Source, open_source
from bot.history.release_range import find_ends
from tests.site_links import broken_links

SECONDS_APART = 200


class Row(NamedTuple):
    arguments: Sequence[str]
    beside: Sequence[str]
    earlier: Sequence[str] = ()
    """The command that fills the cache, if it is another."""
    before_earlier: Callable[[], None] = lambda: None
    before: Callable[[], None] = lambda: None


class Run(NamedTuple):
    elapsed: float
    cpu: float
    output: bytes
    finished: bool
    """Git stops at the first file that a partial clone lacks."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("--month", type=Month.parse, required=True)
    parser.add_argument("--contributor", help="a name as git has it; default: the month's last author")
    parser.add_argument("--tag", help="adds release notes, beside git-cliff")
    parser.add_argument("--only", nargs="+", metavar="ROW")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--server", nargs="*", metavar="NAME", help="then run the server's benchmarks, or these")
    asked = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    with tempfile.TemporaryDirectory() as folder:
        rows = rows_of(asked, Path(folder))
        if unknown := set(asked.only or ()) - rows.keys():
            parser.error(f"there is no row {min(unknown)}; choose from {', '.join(rows)}")
        print("| Row | Elapsed | CPU | Beside | Its CPU | Times, elapsed | Times, CPU | With the cache | Its CPU |")
        print("|---|--:|--:|---|--:|--:|--:|--:|--:|")
        for name in asked.only or rows:
            print(f"| {name} | {' | '.join(measured(rows[name], asked.runs, Path(folder)))} |", flush=True)
    print(f"best of {asked.runs}; {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    if asked.server is not None:
        sys.exit(subprocess.call([sys.executable, "-m", "benchmarks", *asked.server]))


def rows_of(asked: argparse.Namespace, folder: Path) -> dict[str, Row]:
    source, month = open_source(asked.source), asked.month
    clone = str(source.clone.git_dir)
    who = asked.contributor or source.clone.ask("log", "-1", "--format=%an", f"--until={month.end(UTC)}") or ""
    week = parse_period(f"{month.first_day.replace(day=15):%G-W%V}", month.last_day)
    quarter = parse_period(f"{month.first_day.year}-Q{(month.first_day.month + 2) // 3}", month.last_day)
    path = source.clone.read("ls-tree", "-d", "--name-only", "HEAD").splitlines()[-1:] or ["."]
    preview, profile = ["preview", asked.source, "--period"], ["profile", asked.source, "--contributor", who]
    monthly, by_author = [*preview, str(month)], ["git", "-C", clone, "log", "--numstat", f"--author={who}"]
    site = ["site", "--out", str(folder / "site"), f"local/site={folder / 'clone'}"]
    before, after = (partial(rewind, source, each, folder / "clone") for each in (month - 1, month))
    rows = {
        "help": Row(["--help"], log(clone, month)),
        "month": Row(monthly, log(clone, month)),
        "url": Row(["preview", f"file://{clone}", "--period", str(month)], log(clone, month)),
        "html": Row([*monthly, "--format", "html"], log(clone, month)),
        "week": Row([*preview, str(week)], log(clone, week), monthly),
        "quarter": Row([*preview, str(quarter)], log(clone, quarter)),
        "contributor": Row([*monthly, "--contributor", who], log(clone, month)),
        "path": Row([*monthly, "--path", *path], log(clone, month)),
        "profile": Row(profile, by_author),
        "packet": Row([*profile, "--period", str(quarter)], log(clone, quarter)),
        "site": Row(site, log(clone, None), site, before, after),
    }
    if not asked.only or "small" in asked.only:
        messages = source.clone.read("log", "--no-merges", "-z", "--format=%B", "--max-count=10000").split("\0")[:-1]
        invented = made_up(folder / "small", 10_000, month, messages)
        rows["small"] = Row(["preview", invented, "--period", str(month)], log(invented, month))
    if asked.tag:
        base = find_ends(TagRange(None, asked.tag), source.name, CloneReader(source).all_tags).base
        commits = f"{base.tag}..{asked.tag}" if base else asked.tag
        work_tree = str(folder / "tree")  # git-cliff reads no bare repository
        subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", clone, work_tree], check=True)
        rows["tag"] = Row([*preview, asked.tag], ["env", "-C", work_tree, "git-cliff", commits])
    return rows


def measured(row: Row, runs: int, folder: Path) -> list[str]:
    """The commands take turns, so that a busy moment slows them alike."""

    def digestbot(arguments: Sequence[str]) -> Run:
        return timed([sys.executable, "-m", "bot", *arguments], folder)

    def start_afresh() -> None:
        shutil.rmtree(folder / "cache", ignore_errors=True)

    rounds = []
    for _ in range(runs):
        start_afresh()
        row.before()
        first = digestbot(row.arguments)
        if row.earlier:
            start_afresh()
            row.before_earlier()
            digestbot(row.earlier)
            row.before()
        again = digestbot(row.arguments)
        if again.output != first.output or broken_links(folder / "site"):
            sys.exit(f"{' '.join(row.arguments)} gave another result with the cache, or a broken link")
        shutil.rmtree(folder / "site", ignore_errors=True)
        rounds.append((first, timed(row.beside, folder), again))
    (elapsed, cpu), (its_elapsed, its_cpu), (cached, cached_cpu) = (
        (min(run.elapsed for run in own), min(run.cpu for run in own)) for own in zip(*rounds, strict=True)
    )
    pairs, is_fair = ((elapsed, its_elapsed), (cpu, its_cpu)), all(beside.finished for _, beside, _ in rounds)
    ratios = (f"{ours / max(its, 0.01):.1f}" if is_fair else "it failed" for ours, its in pairs)
    return [
        f"{elapsed:.1f} s",
        f"{cpu:.1f} s",
        "git-cliff" if "git-cliff" in row.beside else "git",
        f"{its_cpu:.2f} s",
        *ratios,
        f"{cached:.1f} s",
        f"{cached_cpu:.1f} s",
    ]


def timed(command: Sequence[str], folder: Path) -> Run:
    """CPU time includes that of the processes that it starts. The output includes a site's month pages."""
    before = os.times()
    done = subprocess.run(command, env=os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}, capture_output=True)
    after = os.times()
    if done.returncode and command[0] == sys.executable:
        sys.exit(done.stderr.decode(errors="replace"))
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    pages = (path.read_bytes() for path in sorted(folder.glob("site/months/*.html")))
    return Run(after.elapsed - before.elapsed, cpu, b"".join([done.stdout, *pages]), not done.returncode)


def log(clone: str, period: Period | None) -> list[str]:
    bounds = [f"--since={period.start(UTC).isoformat()}", f"--until={period.end(UTC).isoformat()}"] if period else []
    return ["git", "-C", clone, "log", "--first-parent", "--diff-merges=first-parent", "--numstat", *bounds]


def rewind(source: Source, month: Month, folder: Path) -> None:
    """Makes a clone with the default branch and the tags as they stood at the end of that month."""
    clone, end = source.clone, int(month.end(UTC).timestamp())
    branch = counted_branches(clone)[0]
    tip = clone.read("rev-list", "-1", "--first-parent", f"--before={end - 1}", branch.tip).strip()
    tags = clone.read("for-each-ref", "--format=%(creatordate:unix) %(refname) %(objectname)", "refs/tags")
    dated = (line.split(" ", 1) for line in tags.splitlines())
    refs = [f"refs/heads/{branch.name} {tip}", *(ref for made, ref in dated if made and int(made) < end)]
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run(["git", "init", "--quiet", "--bare", f"--initial-branch={branch.name}", folder], check=True)
    (folder / "objects/info/alternates").write_text(f"{clone.git_dir / 'objects'}\n")
    Clone(folder).read("update-ref", "--stdin", lines=(f"create {ref}" for ref in refs))


def made_up(path: Path, size: int, month: Month, messages: list[str]) -> str:
    chance, start, stream = random.Random(1), int(month.start(UTC).timestamp()), []
    for number in range(1, size + 1):
        part, topic, author = chance.choice(PARTS), chance.choice(THINGS), chance.randrange(size // 10)
        message = messages[number % len(messages)]
        text = "".join(f"value_{line} = {chance.randrange(5)}\n" for line in range(40))
        stream += [
            "commit refs/heads/main",
            f"committer Author Number{author} <a{author}@acme.test> {start + number * SECONDS_APART} +0000",
            f"data {len(message.encode())}\n{message}",
            f"M 100644 inline {part}/{topic}_{chance.randrange(size // 100)}.py\ndata {len(text)}\n{text}",
        ]
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", path], check=True)
    subprocess.run(["git", "-C", path, "fast-import", "--quiet"], input="\n".join(stream).encode(), check=True)
    return str(path)


if __name__ == "__main__":
    main()
