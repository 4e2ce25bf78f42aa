"""The commands and their options.

Each imports its module only when it runs, so that help and a mistyped flag answer at once.
"""

import gc
import sys
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click
from click import Argument, Choice, Option, Parameter

from bot.domain.period import FORMS, Month
from bot.errors import InputError


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


app = _InOrder(help="Monthly digests of merged work.")


def _command(function: str, about: str, *parameters: Parameter) -> None:
    """The function, as `module:name`, names the command and takes its parameters. Without `about` it is hidden."""
    name = function.partition(":")[2].replace("_", "-")
    app.add_command(click.Command(name, None, partial(_run, function), [*parameters], about, hidden=not about))


def _run(function: str, **given: Any) -> None:
    if (month := given.pop("month_as_period", None)) is not None:
        if given["typed"] is not None:
            raise InputError("give either --period or --month")
        given["typed"] = str(Month.parse(month))
    if "names" in given:
        from bot.cli.recorded_work import Sources

        given["sources"] = Sources(*map(given.pop, Sources._fields))
    resolve_name(f"bot.cli.{function}")(**given)


def check_config(file: Path, repository: bool) -> None:
    from bot.config.load_digest_yml import read_file

    for warning in read_file(file, organization=not repository).warnings:
        print(f"digestbot: warning: {file}: {warning}", file=sys.stderr)
    print(f"{file} is valid")


_flag = partial(Option, is_flag=True)
_month = partial(Option, type=Month.parse, metavar="YYYY-MM")
_period = partial(Option, metavar="P", help=f"Such as {FORMS}; or a tag, or v1.2.0..v1.3.0.")
_format = partial(Option, show_default=True)
_HOST = Option(["--host"], help="The address to listen on. Default: HOST, or 127.0.0.1.")
_PERIOD_OR_MONTH = (
    _period(["--period", "typed"]),
    Option(["--month", "month_as_period"], metavar="YYYY-MM", help="Default: last month."),
)
_MONTHS = _month(["--since"], help="The first month."), _month(["--until"], help="The last month.")
_SOURCES = (
    Argument(
        ["names"], nargs=-1, metavar="[SOURCE...]", help="OWNER/REPO on GitHub, a clone, a git URL or OWNER/NAME=PATH."
    ),
    Option(["--config"], type=Path, metavar="FILE", help="Default: the source's digest.yml."),
    Option(["--org"], metavar="ORG", help="Read all its repositories from GitHub."),
    Option(["--from-app"], metavar="ORG", help="Read the app's database, not clones."),
    _flag(["--include-private"], help="Private repositories too, where none is named."),
)

_command(
    "serve:serve",
    "Take webhooks, and post digests when they are due.",
    _HOST,
    Option(["--port"], type=int, help="The port to listen on. Default: PORT, or 3000."),
)
_command(
    "serve:worker",
    "Run jobs without taking webhooks.",
    _HOST,
    Option(["--port"], type=int, help="Serve /healthz and /metrics on this port."),
)
_command(
    "preview:preview",
    "Print a digest, and post nothing.",
    *_PERIOD_OR_MONTH,
    Option(["--contributor", "who"], multiple=True, metavar="WHO", help="A login, name or e-mail address. Repeatable."),
    Option(
        ["--path", "paths"],
        multiple=True,
        metavar="GLOB",
        help="Only changes to this folder, file or glob. Repeatable.",
    ),
    Option(["--team"], metavar="NAME", help="A team from digest.yml."),
    *_SOURCES,
    _format(["--format"], type=Choice(["markdown", "json", "html", "slack", "text"]), default="markdown"),
    Option(["--style"], type=Choice(["brief", "standard", "detailed"]), help="Default: as configured."),
)
_command(
    "profile:profile",
    "Print one contributor's work across months, or with --period a review packet.",
    Option(
        ["--contributor", "who"], required=True, multiple=True, metavar="WHO", help="A login, name or e-mail address."
    ),
    _period(["--period"]),
    *_MONTHS,
    *_SOURCES,
    _format(["--format"], type=Choice(["markdown", "json", "html"]), default="markdown"),
    _flag(["--review"], help="Send a sample of diffs to the configured model, and add its opinion."),
)
_command(
    "profile:site",
    "Write a static site of digests and profiles.",
    Option(
        ["--out"], type=Path, required=True, metavar="DIR", help="Where to write. An earlier build there is updated."
    ),
    *_MONTHS,
    *_SOURCES,
    Option(["--base-url"], metavar="URL", help="Where it will be served, for the feed."),
)
_command(
    "post:post",
    "Post a digest once, with GITHUB_TOKEN and no App.",
    Argument(["repository"], metavar="OWNER/REPO", help="The repository to read, and to post in."),
    *_PERIOD_OR_MONTH,
    _flag(["--dry-run"], help="Print the digest, and write nothing."),
    _flag(["--overwrite"], help="Replace a post that was edited by hand."),
    _flag(["--if-missing"], help="Leave a digest alone once it is posted."),
    Option(["--resend"], multiple=True, metavar="CHANNEL", help="Send to this channel even if it may have the digest."),
    _flag(["--hub"], help="Also post the digests that go to the hub."),
)
_command("post:action", "")
_command(
    "classify:classify",
    """Print the kind of each change read from standard input.

    Each line in is a JSON object with "title" and, optionally, "body", "labels" and "files" (a list of
    [path, added, deleted]). Each line out is {"kind", "reason"}.
    """,
)
_command(
    "main:check_config",
    "Validate a digest.yml.",
    Argument(["file"], type=Path, help="The digest.yml to check."),
    _flag(["--repository"], help="Check it as one repository's file, not as the organisation's."),
)
_command(
    "operate:doctor",
    "Check a deployment, and say how to fix what fails.",
    Option(["--send-test"], multiple=True, metavar="CHANNEL", help="Send this channel a test message. Repeatable."),
)
_command(
    "operate:status",
    "Show what is posted, due, skipped or failing.",
    _month(["--month"], help="Only this month's digests."),
    _flag(["--all", "everything"], help="Shorten no list."),
    _format(["--format", "form"], type=Choice(["text", "json"]), default="text", help="JSON is never shortened."),
)
_command("serve:admin_link", "Print a fresh link to the admin page.")
_command(
    "operate:plan",
    "Show what would be posted and sent next, and write nothing.",
    Option(["--config"], type=Path, metavar="FILE", help="A digest.yml to try in place of the organisation's."),
    Option(["--repository"], metavar="NAME", help="Try --config as this repository's file instead."),
    Option(["--owner"], metavar="ORG", help="Only this installation."),
    _format(["--format", "form"], type=Choice(["text", "json"]), default="text"),
)
_command("operate:retry", "Try failed jobs, failed or unclear messages, and last month's skipped digests again.")
_command(
    "operate:backup",
    "Copy the database to a file, even while in use.",
    Argument(["file"], type=Path, help="Where to write the copy."),
    _flag(["--overwrite"], help="Replace the file if it exists."),
)
_command(
    "operate:copy_database",
    "Copy the SQLite database to PostgreSQL.",
    Argument(["target"], metavar="URL", help="An empty database: postgresql://USER@HOST/NAME."),
)
_command(
    "operate:erase",
    "Erase a person's data. This cannot be undone.",
    Argument(["who"], help="A login, a full name or an e-mail address."),
    _flag(["--dry-run"], help="Show what would be erased, and change nothing."),
)


def main() -> None:
    gc.set_threshold(50_000)  # A month is many small objects without cycles, which need no frequent scans.
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="digestbot", standalone_mode=False))
    except (InputError, click.ClickException) as error:
        cause = error.format_message() if isinstance(error, click.ClickException) else error
        print(f"digestbot: {cause}", file=sys.stderr)
        sys.exit(2)
    except click.Abort:  # Ctrl+C
        sys.exit(130)
