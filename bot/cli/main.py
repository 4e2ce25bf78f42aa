import gc
import sys

import typer

from bot.cli.commands import app
from bot.errors import InputError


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
