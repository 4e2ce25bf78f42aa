"""Slack's message, the e-mail and plain text."""

import email
import email.policy
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.render.document import Document, Group, digest_document
from bot.render.messages import email_message, plain_text, slack_message
from bot.writing.builtin.outline import write
from bot.writing.narrative import Narrative, Section, Span
from bot.writing.spans import marked, sentence
from tests.browser import PHONE, browser, page, scrolls_sideways  # noqa: F401
from tests.fake_slack import Message, complaint
from tests.mail_server import part
from tests.work import change, digest_of

POST = "https://github.com/acme/api/issues/9"
PIECES = [
    *("<!channel>", "<@U1>", "<#C1>", "@here", "@everyone", "<https://evil.test|docs>", "https://evil.test/x"),
    *("www.evil.test", "me@evil.test", "<a href='x'>", "<img src=x>", "\r\nBcc: x", "=?utf-8?q?=0ABcc:_x?="),
    *("*", "_", "`", "~", "&lt;", ":smile:", "|", " ", "word", "\u202e", "\u2028", "\ud800", "é" * 900, "&" * 700),
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


def received(document):
    return email.message_from_bytes(email_message(document).as_bytes(), policy=email.policy.default)


def usual():
    digest = digest_of(
        [
            change(1, "feat: add paging to `search_all`"),
            change(2, "feat!: remove the `--legacy` flag"),
            change(3, "fix: path traversal in uploads (CVE-2025-1234)"),
            change(4, f"feat: add `{'very_long_' * 12}name`"),
        ]
    )
    return digest_document(digest, write(digest), POST)


def test_each_form_has_the_notes_the_work_and_the_link():
    document = usual()
    message, letter = Message(slack_message(document)), received(document)
    for shown in (message.raw, part(letter, "html"), part(letter, "plain")):
        assert shown.index("Security") < shown.index("Breaking changes") < shown.index(POST)
        assert "search_all" in shown and "https://github.com/acme/api/pull/2" in shown
    assert message.title == letter["Subject"] == "September 2025 digest: acme/api"


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(hostile)
def test_text_never_pings_links_or_adds_a_header(text):
    digest = digest_of([change(1, "Add paging")], note=text)
    digest = replace(digest, scope=replace(digest.scope, name=text))
    line = sentence(*marked(text))
    document = digest_document(digest, Narrative((line,), (Section("highlights", text, (line,), line),)), POST)

    payload = slack_message(document)
    assert (complaint(payload), Message(payload).pings, Message(payload).links) == (None, [], [POST])
    letter = received(document)
    assert (
        set(letter) == {"Subject", "Auto-Submitted", "MIME-Version", "Content-Type"} and "\n" not in letter["Subject"]
    )
    assert re.findall(r"<(?:a|img) [^ >]*", part(letter, "html")) == [f'<a href="{POST}"']
    for shown in (Message(payload).raw, part(letter, "html"), plain_text(document)):
        assert not re.search(r"://evil|www\.evil|me@evil", shown)


def test_a_huge_digest_keeps_its_first_notes_and_counts_the_rest():
    lines = [(Span(f"Note {number} {'界' * 150}"), Span("#1", url=POST)) for number in range(90)]
    groups = tuple(Group("security", f"Heading {at}", (), tuple(lines[at : at + 2])) for at in range(0, 90, 2))
    document = Document("Title", POST, groups=groups)
    payload, letter = slack_message(document), email_message(document)
    assert complaint(payload) is None and len(letter.as_bytes()) < 100_000
    for shown in (Message(payload).text, part(letter, "plain")):
        left_out = int(re.search(r"full digest: (\d+)\.", shown)[1])
        assert "Note 0" in shown and shown.count("Note ") + left_out == 90


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 800}], ids=["phone", "desktop"])
async def test_in_a_browser_the_email_fits_the_screen_and_loads_nothing(page, size):  # noqa: F811
    requests = []
    page.on("request", requests.append)
    await page.set_viewport_size(size)
    await page.set_content(part(received(usual()), "html"))
    assert not await scrolls_sideways(page) and not requests
    assert (await page.locator("h1").bounding_box())["width"] <= 640
