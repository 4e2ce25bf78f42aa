"""A review packet of a very busy half-year."""

import pytest

from bot.analysis.profiles import Profile
from bot.analysis.timeline import Timeline
from bot.config.digest_yml import Config
from bot.domain.change import Person
from bot.domain.period import Half
from bot.render.html import packet_html
from bot.render.profile_markdown import packet_markdown
from bot.writing.builtin.overview import write_packet
from tests.browser import browser, page, scrolls_sideways, serious_findings  # noqa: F401
from tests.rendered import render
from tests.work import ONE, change, history

CROWD = [Person(f"c{number}", f"colleague{number}") for number in range(40)]
REASON = "This lets operators export a report without waiting for the nightly job to finish."
PRINTED_PAGE = {"width": 688, "height": 935}
"""Within the margins, the narrower of A4 and Letter by the shorter."""


@pytest.fixture(scope="module")
def packet():
    own = [
        change(
            n,
            f"feat: add report{n} <b>@all</b>",
            "README.md",
            f"src/r{n}.py",
            day=n,
            body=REASON,
            reviewers=[CROWD[n % 7]],
        )
        for n in range(1, 61)
    ]
    others = [
        change(100 + n, f"fix: mend table{n}", "README.md", by=person, reviewers=(ONE,) if n >= 20 else ())
        for n, person in enumerate(CROWD)
    ]
    timeline = Timeline([history([*own, *others])], Config())
    return Profile(timeline, ONE, opted_out=[CROWD[20]]).packet(Half(2025, 2))


def test_it_names_few_people_and_none_for_one_shared_file(packet):
    assert 0 < len(packet.network) <= 5 and all(each.reviews_received for each in packet.network)
    assert len(packet.helped) == 6
    assert CROWD[20] not in [each.author for each in packet.helped]


def test_the_markdown_lists_everything_and_disturbs_nobody(packet):
    shown = render(packet_markdown(packet, write_packet(packet), home="acme/api"))
    assert {int(link.rpartition("/")[2]) for link in shown.links} == {*range(1, 61), *range(120, 140)}
    assert not shown.live


async def test_the_complete_list_begins_after_two_printed_pages(packet, page):  # noqa: F811
    await page.set_content(packet_html(packet, write_packet(packet)))
    assert not await serious_findings(page)
    await page.emulate_media(media="print")
    await page.set_viewport_size(PRINTED_PAGE)
    assert (await page.locator("#complete").bounding_box())["y"] < 2 * PRINTED_PAGE["height"]
    for section in await page.locator("main > section").all():
        assert (await section.bounding_box())["width"] == PRINTED_PAGE["width"]
    assert await page.locator("#complete li:visible").count() == 80
    assert not await scrolls_sideways(page)
