import re

import pytest

from bot.text.lexicon import may_mention


@pytest.mark.parametrize("text", ["Fixes #1", "HOTFIX", "fıx", "FİX", "cloſe", "Fix – 日本"])
def test_what_a_pattern_would_find_is_never_ruled_out(text):
    assert re.search("close|fix", text, re.IGNORECASE)
    assert may_mention(text, "close", "fix")


def test_a_text_without_the_words_is_ruled_out():
    assert not may_mention("Add a cache – 日本", "close", "fix")
