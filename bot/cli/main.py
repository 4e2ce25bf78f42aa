"""The commands and their options.

Each imports its module only when it runs, so that help and a mistyped flag answer at once.
"""

import gc
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from bot.domain.period import FORMS, Month
from bot.errors import InputError

HostOption = Annotated[str | None, typer.Option(help="The address to listen on. Default: HOST, or 127.0.0.1.")]
PeriodOption = Annotated[str | None, typer.Option(metavar="P", help=f"Such as {FORMS}; or a tag, or v1.2.0..v1.3.0.")]
MonthOption = Annotated[str | None, typer.Option(metavar="YYYY-MM", help="Default: last month.")]
SourcesArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SOURCE...]", help="OWNER/REPO on GitHub, a clone, a git URL or OWNER/NAME=PATH."),
]
ConfigOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Default: the source's digest.yml.")]
OrgOption = Annotated[str | None, typer.Option("--org", metavar="ORG", help="Read all its repositories from GitHub.")]
FromAppOption = Annotated[str | None, typer.Option(metavar="ORG", help="Read the app's database, not clones.")]
PrivateOption = Annotated[
    bool, typer.Option("--include-private", help="Private repositories too, where none is named.")
]
SinceOption = Annotated[Month | None, typer.Option(metavar="YYYY-MM", parser=Month.parse, help="The first month.")]
UntilOption = Annotated[Month | None, typer.Option(metavar="YYYY-MM", parser=Month.parse, help="The last month.")]
ProfileFormat = Literal["markdown", "json", "html"]
PreviewFormat = Literal[ProfileFormat, "slack", "text"]
app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback()
def _digestbot() -> None:
    """Monthly digests of merged work."""


@app.command("serve")
def _serve(
    host: HostOption = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on. Default: PORT, or 3000.")] = None,
) -> None:
    """Take webhooks, and post digests when they are due."""
    from bot.cli.serve import serve

    serve(host, port)


@app.command("worker")
def _worker(
    host: HostOption = None,
    port: Annotated[int | None, typer.Option(help="Serve /healthz and /metrics on this port.")] = None,
) -> None:
    """Run jobs without taking webhooks."""
    from bot.cli.serve import worker

    worker(host, port)


@app.command("preview")
def _preview(
    sources: SourcesArgument = None,
    period: PeriodOption = None,
    month: MonthOption = None,
    contributor: Annotated[
        list[str] | None, typer.Option(metavar="WHO", help="A login, name or e-mail address. Repeatable.")
    ] = None,
    path: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only changes to this folder, file or glob. Repeatable.")
    ] = None,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="A team from digest.yml.")] = None,
    config: ConfigOption = None,
    org: OrgOption = None,
    from_app: FromAppOption = None,
    include_private: PrivateOption = False,
    format: PreviewFormat = "markdown",
    style: Annotated[
        Literal["brief", "standard", "detailed"] | None, typer.Option(help="Default: as configured.")
    ] = None,
) -> None:
    """Print a digest, and post nothing."""
    from bot.cli.preview import preview
    from bot.cli.recorded_work import Sources

    given = Sources(sources or (), org, from_app, include_private, config)
    preview(given, _period_text(period, month), contributor or (), path or (), team, format, style)


@app.command("profile")
def _profile(
    contributor: Annotated[list[str], typer.Option(metavar="WHO", help="A login, name or e-mail address.")],
    sources: SourcesArgument = None,
    period: PeriodOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    org: OrgOption = None,
    from_app: FromAppOption = None,
    include_private: PrivateOption = False,
    format: ProfileFormat = "markdown",
    review: Annotated[
        bool, typer.Option("--review", help="Send a sample of diffs to the configured model, and add its opinion.")
    ] = False,
) -> None:
    """Print one contributor's work across months, or with --period a review packet."""
    from bot.cli.profile import profile
    from bot.cli.recorded_work import Sources

    given = Sources(sources or (), org, from_app, include_private, config)
    profile(given, contributor, period, since, until, format, review)


@app.command("site")
def _site(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write. An earlier build there is updated.")],
    sources: SourcesArgument = None,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    org: OrgOption = None,
    from_app: FromAppOption = None,
    include_private: PrivateOption = False,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="Where it will be served, for the feed.")] = None,
) -> None:
    """Write a static site of digests and profiles."""
    from bot.cli.profile import site
    from bot.cli.recorded_work import Sources

    site(Sources(sources or (), org, from_app, include_private, config), out, since, until, base_url)


@app.command("post")
def _post(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO", help="The repository to read, and to post in.")],
    period: PeriodOption = None,
    month: MonthOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the digest, and write nothing.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a post that was edited by hand.")] = False,
    if_missing: Annotated[bool, typer.Option("--if-missing", help="Leave a digest alone once it is posted.")] = False,
    resend: Annotated[
        list[str] | None, typer.Option(metavar="CHANNEL", help="Send to this channel even if it may have the digest.")
    ] = None,
    hub: Annotated[bool, typer.Option("--hub", help="Also post the digests that go to the hub.")] = False,
) -> None:
    """Post a digest once, with GITHUB_TOKEN and no App."""
    from bot.cli.post import Posting

    Posting(dry_run, overwrite, if_missing, resend or (), hub).post(repository, _period_text(period, month))


@app.command("action", hidden=True)
def _action() -> None:
    from bot.cli.post import action

    action()


@app.command("classify")
def _classify() -> None:
    """Print the kind of each change read from standard input.

    Each line in is a JSON object with "title" and, optionally, "body", "labels" and "files" (a list of
    [path, added, deleted]). Each line out is {"kind", "reason"}.
    """
    from bot.cli.classify import classify

    classify()


@app.command("check-config")
def _check_config(
    file: Annotated[Path, typer.Argument(help="The digest.yml to check.", readable=False)],
    repository: Annotated[
        bool, typer.Option("--repository", help="Check it as one repository's file, not as the organisation's.")
    ] = False,
) -> None:
    """Validate a digest.yml."""
    from bot.config.load_digest_yml import read_file

    for warning in read_file(file, organization=not repository).warnings:
        print(f"digestbot: warning: {file}: {warning}", file=sys.stderr)
    print(f"{file} is valid")


@app.command("doctor")
def _doctor(
    send_test: Annotated[
        list[str] | None, typer.Option(metavar="CHANNEL", help="Send this channel a test message. Repeatable.")
    ] = None,
) -> None:
    """Check a deployment, and say how to fix what fails."""
    from bot.cli.operate import doctor

    doctor(send_test)


@app.command("status")
def _status(
    month: Annotated[
        Month | None, typer.Option(metavar="YYYY-MM", parser=Month.parse, help="Only this month's digests.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Shorten no list.")] = False,
    form: Annotated[Literal["text", "json"], typer.Option("--format", help="JSON is never shortened.")] = "text",
) -> None:
    """Show what is posted, due, skipped or failing."""
    from bot.cli.operate import status

    status(month, everything, form)


@app.command("admin-link")
def _admin_link() -> None:
    """Print a fresh link to the admin page."""
    from bot.cli.serve import admin_link

    admin_link()


@app.command("plan")
def _plan(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A digest.yml to try in place of the organisation's.")
    ] = None,
    repository: Annotated[
        str | None, typer.Option(metavar="NAME", help="Try --config as this repository's file instead.")
    ] = None,
    owner: Annotated[str | None, typer.Option(metavar="ORG", help="Only this installation.")] = None,
    form: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
) -> None:
    """Show what would be posted and sent next, and write nothing."""
    from bot.cli.operate import plan

    plan(config, repository, owner, form)


@app.command("retry")
def _retry() -> None:
    """Try failed jobs, failed or unclear messages, and last month's skipped digests again."""
    from bot.cli.operate import retry

    retry()


@app.command("backup")
def _backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write the copy.", readable=False)],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Copy the database to a file, even while in use."""
    from bot.cli.operate import backup

    backup(file, overwrite)


@app.command("copy-database")
def _copy_database(
    target: Annotated[str, typer.Argument(metavar="URL", help="An empty database: postgresql://USER@HOST/NAME.")],
) -> None:
    """Copy the SQLite database to PostgreSQL."""
    from bot.cli.operate import copy_database

    copy_database(target)


@app.command("erase")
def _erase(
    who: Annotated[str, typer.Argument(metavar="WHO", help="A login, a full name or an e-mail address.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be erased, and change nothing.")] = False,
) -> None:
    """Erase a person's data. This cannot be undone."""
    from bot.cli.operate import erase

    erase(who, dry_run)


def main() -> None:
    gc.set_threshold(50_000)  # A month is many small objects without cycles, which need no frequent scans.
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="digestbot", standalone_mode=False))
    except (InputError, typer.TyperException) as error:
        cause = error.format_message() if isinstance(error, typer.TyperException) else error
        print(f"digestbot: {cause}", file=sys.stderr)
        sys.exit(2)
    except typer.Abort:
        sys.exit(1)


def _period_text(period: str | None, month: str | None) -> str | None:
    if month is None:
        return period
    if period is not None:
        raise InputError("give either --period or --month")
    return str(Month.parse(month))
