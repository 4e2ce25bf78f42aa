import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.app.commands.grammar import READERS, Command, Ref
from bot.app.commands.parse import MAX_COMMANDS, parse_comment
from tests.rendered import render

A, B = Ref(number=12), Ref(number=13)


def parse(body):
    return parse_comment(body, "acme-digests")


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("regenerate", Command("regenerate")),
        ("Regenerate, please!", Command("regenerate")),
        ("regenerate SHORT", Command("regenerate", value="brief")),
        (
            "regenerate detailed, lead with  *the* API",
            Command("regenerate", value="detailed", text="lead with  *the* API"),
        ),
        ("regenerate long titles should be cut", Command("regenerate", text="long titles should be cut")),
        ("regenerate shorter", Command("regenerate", value="brief")),
        ("move #12 fix", Command("move", (A,), "fix")),
        ("move 12 to Bug Fixes.", Command("move", (A,), "fix")),
        ("move #12 -> `performance`", Command("move", (A,), "perf")),
        ("hide #12", Command("hide", (A,))),
        ("hide#12,#13", Command("hide", (A, B))),
        ("show #12, #13 and #12", Command("show", (A, B))),
        ("highlight #12", Command("highlight", (A,))),
        (
            "retitle #12 Drop <dialog> from __boot__ &amp; `x`.",
            Command("retitle", (A,), text="Drop <dialog> from __boot__ &amp; `x`."),
        ),
        ("retitle #12: 13 new kernels", Command("retitle", (A,), text="13 new kernels")),
        ("credit #12 to @Ada-L", Command("credit", (A,), "Ada-L")),
        ("credit #12 deadbeef", Command("credit", (A,), "deadbeef")),
        ("group #12 with #13", Command("group", (A, B))),
        ("ungroup #12", Command("ungroup", (A,))),
        ("note Thanks, @everyone. **Really**", Command("note", text="Thanks, @everyone. **Really**")),
        ("note", Command("note")),
        ("note\n\nThat removes it.", Command("note")),
        ("note\nWe moved\noffice.\n\nBye", Command("note", text="We moved\noffice.")),
        ("note One.\nTwo.\n\nThree.\n\nOn Monday, Ada wrote:\n> Hi", Command("note", text="One.\nTwo.\n\nThree.")),
        ("why #12 Auditors asked for it.", Command("why", (A,), text="Auditors asked for it.")),
        ("why #12", Command("why", (A,))),
        ("move #12 to Security", Command("move", (A,), "security")),
        ("move #12 breaking changes", Command("move", (A,), "breaking")),
        ("publish", Command("publish")),
        ("me", Command("me")),
        ("please subscribe me", Command("subscribe")),
        ("unsubscribe", Command("unsubscribe")),
        ("month 2025-08", Command("period", text="2025-08")),
        ("month Aug 2025", Command("period", text="2025-08")),
        ("profile", Command("profile")),
        ("profile @ada", Command("profile", value="ada")),
        ("optout", Command("optout")),
        ("opt out", Command("optout")),
        ("Opt-In", Command("optin")),
        ("help move", Command("help")),
        ("", Command("help")),
    ],
)
def test_commands(line, command):
    assert parse(f"/digest {line}") == [command]


@pytest.mark.parametrize(
    ("typed", "ref"),
    [
        ("12", A),
        ("PR #12", A),
        ("GH-12", A),
        ("`#12`", A),
        ("api#12", Ref("api", 12)),
        ("Acme/api.js#12", Ref("Acme/api.js", 12)),
        ("https://github.com/acme/api/pull/12/files#diff-1", Ref("acme/api", 12)),
        ("<https://git.test/acme/api/pull/12>", Ref("acme/api", 12)),
        ("[#12](https://redirect.github.com/acme/api/pull/12)", Ref("acme/api", 12)),
        ("9AB3c4d", Ref(sha="9ab3c4d")),
        ("0123456", Ref(sha="0123456")),
        ("#1234567", Ref(number=1234567)),
        ("acme/api@" + "a" * 40, Ref("acme/api", sha="a" * 40)),
        ("https://github.com/acme/api/commit/9ab3c4d", Ref("acme/api", sha="9ab3c4d")),
    ],
)
def test_references(typed, ref):
    assert parse(f"/digest hide {typed}") == [Command("hide", (ref,))]
    assert parse(f"/digest retitle {ref} x") == [Command("retitle", (ref,), text="x")]


@pytest.mark.parametrize(
    "body",
    [
        "  /DIGEST \t Me  ",
        "/digest\u00a0me",
        "@acme-digests me",
        "@Acme-Digests[bot]: me",
        "@acme-digests /digest me",
        "Looks good.\n/digest me\nThanks",
        "- one\n- two\n/digest me",
        "> /digest help\n\n/digest me",
        "```\n/digest help\n```\n/digest me",
        "<!-- hidden -->\n/digest me",
        '<img src="shot.png">\n/digest me',
        "A <code> tag is dropped.\n\n/digest me",
        "/digest me\r\n\r\nOn Tuesday, acme-digests[bot] wrote:\r\n\r\n> Try:\r\n> /digest help\r\n",
        "/digest me\n-- \nSent from a phone",
        "/digest me\n\n-----Original Message-----\n/digest help",
        "/digest me\r\n________________________________\r\nVon: acme\r\n\r\n/digest help",
    ],
)
def test_a_command_is_found_once(body):
    assert parse(body) == [Command("me")]


@pytest.mark.parametrize(
    "body",
    [
        None,
        "Try /digest publish",
        "> /digest publish",
        "> quoted\n/digest publish",
        "`/digest publish`",
        "`a span\n/digest publish\nends`",
        "```sh\n/digest publish\n```",
        "~~~\n/digest publish",
        "    /digest publish",
        "- item\n  ```\n  /digest publish\n  ```",
        "<!--\n\n/digest publish\n\n-->",
        "text <!-- a\n/digest publish\n-->",
        "<pre>\n/digest publish\n</pre>",
        "<blockquote>\n\n/digest publish\n\n</blockquote>",
        '[link](/x "a\n/digest publish\n")',
        "/digest/publish.py is new",
        "/deploy publish",
        "/dist publish",
        "@acme-digests-2 publish",
        "@acme-digests/team publish",
    ],
)
def test_what_is_not_a_command(body):
    assert parse(body) == []


def test_commands_keep_their_order_around_a_mistake():
    hide, mistake, *moves = parse("/digest hide 12\n/digest hide\n/digest move 12 13 docs")
    assert (hide, mistake.verb, moves) == (Command("hide", (A,)), "mistake", [Command("move", (A, B), "docs")])


@pytest.mark.parametrize(
    ("line", "suggestion"),
    [
        ("/digest regenrate brief", "/digest regenerate brief"),
        ("/digset hide #12", "/digest hide #12"),
        ("/digest hdie #12", "/digest hide #12"),
        ("/digest hilight", "/digest highlight #12"),
        ("/digest regenerate breif", "/digest regenerate brief"),
        ("/digest detailed", "/digest regenerate detailed"),
        ("/digest 2025-08", "/digest month 2025-08"),
        ("/digest move #7 featuer", "/digest move #7 feature"),
        ("/digest move #7", "/digest move #7 KIND"),
        ("/digest move #7 banana", "/digest move #7 KIND"),
        ("/digest move #7 securty", "/digest move #7 security"),
        ("/digest move #7 to highlights", "/digest highlight #7"),
        ("/digest hide #7 maybe", "/digest hide #7"),
        ("/digest hide #0", "/digest hide #12"),
        ("/digest hide #" + "9" * 100, "/digest hide #12"),
        ("/digest group #7 #7", "/digest group #12 #13"),
        ("/digest retitle #7", "/digest retitle #7 TEXT"),
        ("/digest credit #7", "/digest credit #7 LOGIN"),
        ("/digest credit #7 Ada Lovelace", "/digest credit #7 LOGIN"),
        ("/digest month 2025-13", "/digest month 2025-08"),
        ("/digest publish tomorrow", "/digest publish"),
        ("/digest optout @someone", "/digest optout"),
    ],
)
def test_a_mistyped_command_gets_the_nearest(line, suggestion):
    [mistake] = parse(line)
    assert mistake.text.startswith(f"I could not follow `{line}`.") and mistake.text.endswith(f"Try `{suggestion}`.")


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("/digest me\n" * (MAX_COMMANDS + 1), "at most 20 commands"),
        ("/digest hide " + " ".join(map(str, range(1, 52))), "at most 50 changes"),
        ("/digest retitle #1 " + "x" * 257, "longer than 256"),
        ("/digest note " + "x" * 2001, "longer than 2,000"),
        ("/digest hide " + "1 " * 30_000, "longer than 8,000"),
    ],
    ids=["commands", "changes", "title", "note", "line"],
)
def test_past_a_limit_nothing_is_done(body, problem):
    [mistake] = parse(body)
    assert problem in mistake.text
    assert len(mistake.text) < 600


WORDS = [*READERS, "/digest ", "\n/digest ", "#12", "@zq", "zq", "fix", " ", " ", *"\n`<>:,#٣\x00\x1c\u2028"]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS), max_size=10).map("".join))
def test_any_comment_is_read_and_quoting_it_commands_nothing(text):
    body = f"/digest {text}"
    commands = parse(body)
    assert commands
    assert not any(render(command.text).live for command in commands if command.verb == "mistake")
    assert parse("> " + body.replace("\n", "\n> ")) == []
