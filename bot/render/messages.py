"""A document as a message: Slack's blocks, an e-mail, and plain text."""

import html
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from email.message import EmailMessage
from email.policy import SMTP
from itertools import groupby
from operator import attrgetter
from typing import Any

from msgspec import structs

from bot.batches import batches
from bot.render.document import Document, Group, Line, by_heading, paragraph
from bot.render.markdown_escaping import one_line
from bot.resources import templates
from bot.writing.narrative import Span
from bot.writing.spans import shortened

_LONGEST_SPAN = 1000
_WORD_JOINER = "\u2060"
# Mail and chat programs make links and mentions of plain text. An invisible character at these points stops them.
_LIVE_POINTS = re.compile(
    r"(?<=:)(?=//)|(?<=www)(?=\.)|(?<=@)(?=(?:here|channel|everyone|all)\b)|(?<=\w@)(?=[a-z][\w-]{0,62}\.[a-z])",
    re.IGNORECASE,
)
_TEXT_WIDTH = 76
_LARGEST_EMAIL = 95_000
"""Bytes before the sender's headers. Gmail cuts a message off at 102 kB."""
_IN_SLACK = ("security", "upgrade", "highlights")
_MOST_BLOCKS = 50
_LONGEST_HEADER = 150
_LONGEST_SECTION = 3000
_LONGEST_IN_SLACK = 12_000
"""As JSON. Slack documents no such limit, but is reported to refuse messages near 13,000 characters."""
# Slack's markup has no backslash, so a word that could be read as markup or as an emoji is set as code.
_SLACK_MARKUP = re.compile(r"[*~]|(?<![^\W_])_|_(?![^\W_])|:[\w+-]+:")


def plain_text(document: Document) -> str:
    return _text(_as_sent(document))


def email_message(document: Document) -> EmailMessage:
    """It has no sender and no recipients yet."""
    document = _as_sent(document)
    while len((message := _email(document)).as_bytes()) > _LARGEST_EMAIL:
        document = document.shorter()
    return message


def slack_message(document: Document) -> dict[str, Any]:
    """Where a writer chose no highlights, its other lists stand in for them."""
    essential = tuple(group for group in document.groups if group.role in _IN_SLACK)
    document = _as_sent(replace(document, groups=essential or document.groups))
    while len((message := _slack(document))["blocks"]) > _MOST_BLOCKS or len(json.dumps(message)) > _LONGEST_IN_SLACK:
        document = document.shorter()
    return message


def _as_sent(document: Document) -> Document:
    """Without what speaks of the post's folds, and with nothing that a reader's program would make a link of."""

    def line(typed: Line) -> Line:
        return tuple(each if each.url == each.text else structs.replace(each, text=_inert(each.text)) for each in typed)

    def group(typed: Group) -> Group:
        return Group(typed.role, _inert(typed.heading), line(typed.label), tuple(map(line, typed.lines)))

    return replace(
        document,
        title=_inert(document.title),
        note=tuple(map(line, document.note)),
        lead=tuple(map(line, document.lead)),
        groups=tuple(map(group, document.groups)),
        closing=tuple(map(line, document.closing[:1])),
        folded=(),
        warnings_left_out=sum(len(each.lines) for each in document.folded),
        model=document.model and _inert(document.model),
    )


def _inert(text: str) -> str:
    return _LIVE_POINTS.sub(_WORD_JOINER, shortened(one_line(text), _LONGEST_SPAN))


def _text(document: Document) -> str:
    paragraphs = [
        _underlined(document.title, "="),
        "\n".join(_wrapped(line, "> ", "> ") for line in document.note),
        _wrapped(paragraph(document.lead)),
    ]
    for heading, groups in by_heading(document.groups):
        paragraphs.append(_underlined(heading, "-"))
        for group in groups:
            paragraphs += [_wrapped(group.label), "\n".join(_wrapped(line, "* ", "  ") for line in group.lines)]
    paragraphs += [
        _wrapped(paragraph(document.closing)),
        document.omission,
        f"{document.link_text}: {document.url}" if document.url else "",
        document.credit(document.model) if document.model else "",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _underlined(heading: str, mark: str) -> str:
    return f"{heading}\n{mark * min(len(heading), _TEXT_WIDTH)}"


def _wrapped(line: Line, first: str = "", further: str = "") -> str:
    """Addresses are listed under their line, which keeps the sentences readable."""
    wrapper = textwrap.TextWrapper(_TEXT_WIDTH, first, further, break_long_words=False, break_on_hyphens=False)
    addresses = dict.fromkeys(span.url for span in line if span.url and span.url != span.text)
    return "\n".join([*wrapper.wrap("".join(span.text for span in line)), *(further + each for each in addresses)])


def _email(document: Document) -> EmailMessage:
    message = EmailMessage(SMTP)
    # `=?` would begin an encoded word, which can hold a line break.
    message["Subject"] = document.title.replace("=?", "= ?")
    message["Auto-Submitted"] = "auto-generated"  # no out-of-office replies
    message.set_content(_text(document), cte="quoted-printable")
    template = templates("email").get_template("digest.html")
    page = template.render(document=document, sections=by_heading(document.groups), paragraph=paragraph)
    message.add_alternative(page, subtype="html", cte="quoted-printable")
    return message


def _slack(document: Document) -> dict[str, Any]:
    title = document.title.replace("<", "‹").replace(">", "›")[:_LONGEST_HEADER]
    blocks: list[dict[str, Any]] = [{"type": "header", "text": {"type": "plain_text", "text": title, "emoji": False}}]
    for lines in _slack_sections(document):
        packed = batches(filter(None, lines), lambda line: len(line) + 1, _LONGEST_SECTION + 1)
        blocks += [{"type": "section", "text": _mrkdwn("\n".join(batch))} for batch in packed if batch]
    if document.model:
        blocks.append({"type": "context", "elements": [_mrkdwn(_slack_line((Span(document.credit(document.model)),)))]})
    # `text` is what a notification shows.
    return {"text": _escaped(title), "mrkdwn": False, "unfurl_links": False, "unfurl_media": False, "blocks": blocks}


def _slack_sections(document: Document) -> Iterator[list[str]]:
    yield [f"> {_slack_line(line)}" for line in document.note]
    yield [_slack_line(paragraph(document.lead))]
    for heading, groups in by_heading(document.groups):
        lines = [_slack_line((Span(heading, strong=True),))]
        for group in groups:
            lines += [_slack_line(group.label), *(f"• {_slack_line(line)}" for line in group.lines)]
        yield lines
    link = _slack_span(Span(document.link_text, url=document.url)) if document.url else ""
    yield [_slack_line(paragraph(document.closing)), document.omission, link]


def _mrkdwn(text: str) -> dict[str, Any]:
    """Without `verbatim`, Slack would look for addresses, channels and mentions in the text."""
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _slack_line(line: Line) -> str:
    """One that is too long for a section loses whole spans, so that no link is cut open."""
    while len(text := "".join(_slack_styled(line))) > _LONGEST_SECTION - len("• "):
        line = (*line[:-2], Span("…"))
    return text


def _slack_styled(line: Line) -> Iterator[str]:
    for is_strong, spans in groupby(line, attrgetter("strong")):
        text = "".join(map(_slack_span, spans))
        words = text.strip()
        yield text.replace(words, f"*{words}*", 1) if is_strong and words else text


def _slack_span(span: Span) -> str:
    text = _escaped(span.text).replace("`", "'")
    if span.url:
        return f"<{_escaped(span.url)}|{text}>"
    if span.code:
        return f"`{text}`"
    return re.sub(r"\S+", lambda word: f"`{word[0]}`" if _SLACK_MARKUP.search(word[0]) else word[0], text)


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
