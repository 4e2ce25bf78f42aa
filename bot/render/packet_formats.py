"""A review packet as Markdown and as a page to print."""

import sys

from bot.analysis.profiles import ReviewPacket
from bot.render.digest_markdown import Extras, digest_markdown
from bot.render.html import digest_context, render
from bot.render.markdown_escaping import escape
from bot.writing.narrative import Narrative

ABOUT = "Drawn from merged changes only, so it leaves out other work. It is a record, and no assessment."


def packet_markdown(packet: ReviewPacket, narrative: Narrative, *, home: str | None, limit: int = sys.maxsize) -> str:
    heading = f"## {escape(packet.person.display)}, {escape(packet.digest.period.phrase)}"
    extras = Extras(home=home, banners=(heading, f"<sub>{ABOUT}</sub>"), footer=False)
    return digest_markdown(packet.digest, narrative, extras=extras, limit=limit)


def packet_html(packet: ReviewPacket, narrative: Narrative) -> str:
    context = digest_context(packet.digest, narrative)
    return render("packet.html", person=packet.person, about=ABOUT, zone=packet.digest.zone, **context)
