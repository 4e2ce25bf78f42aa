import re
from pathlib import Path

import pytest

from bot.app.commands.grammar import READERS
from tests.rendered import render

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("page", ["docs/commands.md", "templates/markdown/help.md"])
def test_every_command_is_in_the_table(page):
    rows = render((ROOT / page).read_text("utf-8")).rows
    assert {name for row in rows for name in re.findall(r"/digest (\w+)", row[0])} == set(READERS)
