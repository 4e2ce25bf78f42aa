from hypothesis import given, settings
from hypothesis import strategies as st

from bot.text.markdown_blocks import Block, read_blocks

PIECES = (*"\n\r\t `*_<>#-+=~|\0\xa0\x0c", "\n", "\n\n", "\nWord", "word", "1. ", "12)", "```", "---", "[a]: ", "<div>")
# It is quoted, so it adds no block; but its letters take several bytes each.
QUOTATION = "> é | ``` < # *** 💥\n\n"


def test_plain_text_is_its_paragraphs():
    assert list(read_blocks("One\nline more. \n\n\n`Two`\n")) == [
        Block("paragraph", "One\nline more."),
        Block("paragraph", "`Two`"),
    ]


@settings(max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_a_text_reads_the_same_after_a_quotation(text):
    assert list(read_blocks(text)) == list(read_blocks(QUOTATION + text))


def test_a_table_is_left_out_however_it_is_written():
    wrapped, open_head = "| a | b |\n|-|-|\n|\nc\n| d |", "Sizes:\na | b\n-- | --\nc | d"
    wide = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "a\n" * 250
    assert list(read_blocks(f"{wrapped}\n\n{open_head}\n\n{wide}")) == [Block("paragraph", "Sizes:")]


def test_prose_keeps_its_bars_and_escapes():
    text = "\\*One of " + "|".join("abcdefghijklmnopqrstuvwxyz") + " &amp; [é]."
    assert list(read_blocks(text)) == [Block("paragraph", text)]


def test_what_is_indented_is_code_unless_asked_otherwise():
    text = "- One\n\n        - Two\n"
    assert [block.text for block in read_blocks(text)] == ["One"]
    assert list(read_blocks(text, indentations=1))[1:] == [Block("paragraph", "Two", 2, opens_entry=True)]
