# ruff: noqa: F811
"""What a reader finds on the pages of a busy organisation, on screen and on paper."""

import re
from dataclasses import replace

import pytest
from playwright.async_api import expect

from bot.config.digest_yml import Team
from bot.domain.change import FileChange, Person
from bot.domain.scope import Scope
from tests.browser import PHONE, browser, page, scrolls_sideways  # noqa: F401
from tests.team import AUTHOR, PARTNER, build_site, history, landed

LONG_NAME = f"acme/{'averylongname' * 7}"
HEBREW_TITLE = "הוספת API חדש 2"
ARABIC_NAME = "ليلى حسن"
PEOPLE = [
    Person("m", name="Michał Nowak"),
    Person("s", name="Søren Bæk"),
    Person("o", name="Pat O'Brien"),
    Person("y", name="Işık Weiß"),
    Person("t1", "sam-one", "Sam Twin"),
    Person("t2", name="Sam Twin"),
    Person("t3", name="Sam Twin"),
]
EXTENSIONS = ("py", "rs", "go", "rb", "java", "kt", "swift", "lua", "php", "hs")
BUSY = [
    *(landed(n, f"docs: explain topic {n}", AUTHOR, f"08-{n:02}", f"docs/page{n}.md") for n in range(1, 21)),
    *(
        landed(30 + n, f"feat: add part {n}", AUTHOR, "09-03", f"src/{extension}/part.{extension}")
        for n, extension in enumerate(EXTENSIONS)
    ),
    landed(50, "fix: close sockets on timeout", AUTHOR, "09-04", "net/pool.py", reviewers=(PARTNER,)),
    landed(51, "fix: close sockets on timeout, part 2", AUTHOR, "09-05", "net/pool.py", body="Follow-up to #50"),
    *(landed(60 + n, f"test: cover case {n}", who, "09-06", "tests/test_a.py") for n, who in enumerate(PEOPLE)),
    landed(70, f"feat: {HEBREW_TITLE}", Person("a", name=ARABIC_NAME), "10-01", "src/api.py"),
    landed(71, "feat: add a scheduler for nightly exports :tada:", PARTNER, "10-02", "src/cron.py"),
    replace(
        landed(72, "fix: refresh the samples", Person("d", "data", "Data Keeper"), "07-01"),
        files=(FileChange("load.py", 10, 0), FileChange("NOTES.md", 1, 0), FileChange("samples.xyz", 89, 0)),
    ),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    long = landed(1, "feat: add a dark theme", AUTHOR, "09-15", "ui/theme.ts", repository=LONG_NAME)
    build_site(folder, [history(BUSY), history([long], LONG_NAME)])
    return folder


async def visit(page, site, pattern):
    await page.goto(next(site.glob(pattern)).as_uri())


@pytest.mark.parametrize(("pattern", "lists"), [("people/author-*.html", "#history"), ("months/*09.html", "#changes")])
async def test_paper_has_every_language_and_change(site, page, pattern, lists):
    await visit(page, site, pattern)
    haskell = page.locator("#languages summary", has_text="Haskell")
    php = page.locator("#languages summary", has_text="PHP")
    await expect(php).to_be_hidden()
    await page.emulate_media(media="print")
    await expect(haskell).to_be_visible()
    await expect(php).to_be_visible()
    listed = await page.locator(f"{lists} .changes li").all()
    assert len(listed) >= 20
    assert [await change.text_content() for change in listed if not await change.is_visible()] == []
    await expect(page.get_by_text("The changes behind these figures")).to_be_visible()


async def test_languages_are_shares_of_all_authored_lines(site, page):
    await visit(page, site, "people/data-*.html")
    shares = page.locator("#languages :is(summary, .unlisted)")
    await expect(shares).to_have_text(["Python 10%", "Markdown 1%", "Other 89%"])
    await expect(page.locator("#languages svg")).to_have_accessible_name(re.compile("Markdown 1%, Other 89%"))


async def test_a_month_in_a_profile_leads_to_that_persons_month(site, page):
    await visit(page, site, "people/partner-*.html")
    await page.get_by_role("heading").get_by_role("link", name="October 2025").click()
    await expect(page.locator(".eyebrow")).to_contain_text("Zealous Partner")
    await expect(page.locator("#changes .ref")).to_have_text(["api#71"])
    await page.get_by_role("link", name="Everyone’s October").click()
    await expect(page.locator("#changes .ref")).to_have_count(2)


@pytest.mark.parametrize(("pattern", "way"), [("index.html", "All 2"), ("people/author-*.html", "earlier changes")])
async def test_a_skill_leads_to_the_titles_of_all_its_changes(site, page, pattern, way):
    await visit(page, site, pattern)
    skill = page.locator("#skills > details", has=page.get_by_text("Documentation", exact=True))
    await skill.locator("> summary").click()
    await skill.get_by_text(way).click()
    await expect(page.get_by_text(re.compile(r"explain topic \d+$")).filter(visible=True).last).to_be_visible()
    titles = page.locator(".changes li:visible", has_text="explain topic")
    await expect(titles).to_have_count(20)


async def test_search_finds_names_however_they_are_typed(site, page):
    await visit(page, site, "index.html")
    for typed, name in [
        ("michal", "Michał Nowak"),
        ("MICHAŁ", "Michał Nowak"),
        ("soren baek", "Søren Bæk"),
        ("o’brien", "Pat O'Brien"),
        ("obrien", "Pat O'Brien"),
        ("isik weiss", "Işık Weiß"),
        ("@sam-one", "Sam Twin"),
        (ARABIC_NAME[:3], ARABIC_NAME),
    ]:
        await page.get_by_role("searchbox").fill(typed)
        await expect(page.locator(".results bdi")).to_have_text([name])


async def test_namesakes_can_be_told_apart(site, page):
    await visit(page, site, "people/index.html")
    await page.get_by_role("searchbox").fill("sam twin")
    for rows in (page.locator(".results li"), page.locator(".directory li", has_text="Sam Twin")):
        await expect(rows).to_have_count(3)
        assert len(set(await rows.all_inner_texts())) == 3


async def test_paper_needs_no_open_fold_and_ignores_one_left_open(site, page):
    """Not every browser lets a style sheet show what a closed `details` holds."""
    await visit(page, site, "people/author-*.html")
    await page.emulate_media(media="print")
    assert await page.locator("#history details .changes").count() == 0
    height = "document.body.scrollHeight"
    closed = await page.evaluate(height)
    await page.evaluate("document.querySelectorAll('#skills details').forEach(fold => fold.open = true)")
    assert await page.evaluate(height) == closed


async def test_every_tab_of_a_site_with_teams_shows_on_a_phone(tmp_path, page):
    build_site(tmp_path, teams={"web": Scope.of_team("web", Team(paths=("ui",)))})
    await page.set_viewport_size(PHONE)
    await visit(page, tmp_path, "index.html")
    boxes = [await tab.bounding_box() for tab in await page.locator(".masthead nav a").all()]
    assert len(boxes) == 5
    assert all(box["x"] + box["width"] <= PHONE["width"] for box in boxes)


async def test_long_repository_names_fit_a_phone(site, page):
    await page.set_viewport_size(PHONE)
    patterns = ("*.html", "*/index.html", "months/*09.html", "people/author-*.html", "people/author-*/*09.html")
    for pattern in (*patterns, "repositories/acme-avery*.html", "repositories/acme-avery*/*.html", "languages/type*"):
        await visit(page, site, pattern)
        await page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert not await scrolls_sideways(page), pattern


_LEFT_EDGE = """(element, word) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const at = texts.currentNode.data.indexOf(word);
    if (at < 0) continue;
    const range = new Range();
    range.setStart(texts.currentNode, at);
    range.setEnd(texts.currentNode, at + word.length);
    return range.getBoundingClientRect().left;
  }
}"""


@pytest.mark.parametrize("pattern", ["months/2025-10.html", "people/??????????.html"])
async def test_right_to_left_words_keep_their_place_in_a_sentence(site, page, pattern):
    await visit(page, site, pattern)
    await page.add_style_tag(content="* { white-space: nowrap !important; }")
    told = page.locator(".lead, .told li", has_text="חדש").first
    edges = [await told.evaluate(_LEFT_EDGE, word) for word in ("חדש", "API", "הוספת", "#70")]
    assert edges == sorted(edges)
    await expect(told.locator("bdi", has_text="API")).to_have_text(HEBREW_TITLE)


async def test_a_kind_has_one_count_on_a_page_and_names_its_unit(site, page):
    await visit(page, site, "people/author-*.html")
    await expect(page.locator(".figures div", has_text="Fixes")).to_have_text("Fixes2changes")
    await expect(page.locator("#kinds summary", has_text="Fixes")).to_have_text("Fixes 2 changes")


async def test_a_title_keeps_its_last_emoji_whole(site, page):
    await visit(page, site, "months/2025-10.html")
    assert set(re.findall(":tada:?", await page.locator("main").text_content())) == {":tada:"}
    await expect(page.locator("#contributors")).to_contain_text(":tada:")


async def test_an_old_address_leads_to_the_same_place_in_the_profile(tmp_path, page):
    build_site(tmp_path, [history([replace(BUSY[0], author=replace(AUTHOR, login=None))])])
    [old] = tmp_path.glob("people/main-author-*.html")
    build_site(tmp_path, [history(BUSY[:1])])
    await page.goto(f"{old.as_uri()}#month-2025-08")
    await expect(page).to_have_url(re.compile(r"people/author-\w+\.html#month-2025-08"))
    await expect(page.locator("h1")).to_have_text("Main Author")
