"""What several commands share: their options."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer

from bot.domain.period import Month
from bot.domain.period_text import FORMS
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


class Sources(NamedTuple):
    """Whose work a command is to read, and with which digest.yml."""

    names: Sequence[str]
    org: str | None
    from_app: str | None
    include_private: bool
    config: Path | None


def check_order(since: Month | None, until: Month | None) -> None:
    if since and until and since > until:
        raise InputError(f"the first month, {since}, is after the last, {until}")


def period_text(period: str | None, month: str | None) -> str | None:
    if month is None:
        return period
    if period is not None:
        raise InputError("give either --period or --month")
    return str(Month.parse(month))
