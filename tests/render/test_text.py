import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.render.markdown_escaping import code, escape, join, one_line
from tests.rendered import render

PIECES = [
    *"\\`*_~[]()<>|&#@$:!/.-+=^{}\"';,? \n\r\t1aé字\x1b\u202e\u2028",
    *("@memo", "@acme/core", "#3", "GH-3", "acme/api#3", "acme@9ab3c1d", "9ab3c1d", "ada@acme.io", "mailto:a@b.co"),
    *("https://example.com/a", "www.example.com", "ftp://a.b", ":tada:", ":+1:", "$x$", "$$", "![a](b)", "[a](b)"),
    *("[^1]", "[a]: b", "]:", "[!NOTE]", "[x] ", "<dialog>", "</summary>", "</code>", "<!--", "-->", "&amp;", "&#64;"),
    *(
        "/digest hide",
        "```",
        "``",
        "~~~",
        "---",
        "===",
        "**",
        "__",
        "1. ",
        "2) ",
        "- ",
        "# ",
        "> ",
        "    ",
        ":-",
        "word",
    ),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join).filter(lambda t: one_line(t).strip())
LINK = "https://example.org/"
PLACES = {
    "paragraph": ("{}", ["p"], "{}"),
    "second line": ("A\n{}", ["p"], "A {}"),
    "before a link": (f"A {{}}[B]({LINK})", ["p", "a"], "A {}B"),
    "after a link": (f"[A]({LINK}){{}}", ["p", "a"], "A{}"),
    "list item": ("- {}", ["ul", "li"], "{}"),
    "quote": ("> {}", ["blockquote", "p"], "{}"),
    "heading": ("### {}", ["h3"], "{}"),
    "bold": ("**{}**", ["p", "strong"], "{}"),
    "link text": (f"[{{}}]({LINK})", ["p", "a"], "{}"),
    "table cell": (
        "|A|B|\n|-|-|\n| {} |C|",
        ["table", "thead", "tr", "th", "th", "tbody", "tr", "td", "td"],
        "A B {} C",
    ),
}
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def assert_shown_as_typed(markdown, typed, place):
    layout, tags, visible = place
    page = render(layout.format(markdown) + "\n\nEnd\n\n[^1]: note\n\n[a]: https://example.net/")
    assert page.text == " ".join(f"{visible.format(one_line(typed))} End".split())
    assert page.live == []
    assert [tag for tag in page.tags if tag != "code"] == [*tags, "p"]
    assert set(page.links) <= {LINK}


@seeded
@given(TEXTS)
def test_text_stays_text_in_every_place(text):
    trimmed = one_line(text).strip()
    for name, place in PLACES.items():
        typed = trimmed if name == "bold" else text
        assert_shown_as_typed(escape(typed), typed, place)


@seeded
@given(TEXTS)
def test_code_stays_code_in_every_place(text):
    for place in PLACES.values():
        assert_shown_as_typed(code(text), text, place)


@seeded
@given(TEXTS, TEXTS, TEXTS)
def test_text_and_code_stay_apart_when_joined(before, middle, after):
    typed = "".join(map(one_line, (before, middle, after)))
    assert_shown_as_typed(join([escape(before), code(middle), escape(after)]), typed, PLACES["list item"])


@pytest.mark.parametrize(
    ("typed", "markdown"),
    [
        ("Speed up @memo and @lazy.", "Speed up `@memo` and `@lazy`."),
        ("Follow-up (#3)", "Follow-up (`#3`)"),
        ("Rename snake_case in C# & Go, 1.5x faster", "Rename snake_case in C# & Go, 1.5x faster"),
        ("Drop <dialog> from __boot__", r"Drop &lt;dialog> from \_\_boot\_\_"),
        ("修复@memo的问题", "修复`@memo`的问题"),
        ("two\r\nlines\x1b", "two lines"),
    ],
)
def test_the_markdown_stays_readable(typed, markdown):
    assert escape(typed) == markdown


@pytest.mark.parametrize(
    "body",
    [
        *(
            r"\@memo",
            "&#64;memo",
            "@<!---->memo",
            r"\#3",
            "GH-3",
            "9ab3c1d",
            "www.example.com/ https://github.com/a/b/pull/1",
        ),
        *(":tada:", r"\$x\$", "![a](b)", "a[^1]\n\n[^1]: b", "> \\[!NOTE]\n> a", "/digest hide"),
        "<details><summary>`@memo`</summary></details>",
    ],
)
def test_the_checker_sees_what_github_would(body):
    assert render(body).live
