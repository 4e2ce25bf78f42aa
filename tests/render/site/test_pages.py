import json
import re
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from msgspec import structs

from bot.analysis.digest import Evidence
from bot.domain.change import History, Person, Repository
from bot.domain.corrections import Corrections
from bot.errors import InputError
from bot.render.charts import languages
from bot.render.html import digest_html
from bot.render.page_addresses import file_name
from bot.site.folder import MANIFEST, write_site
from tests.site_links import broken_links
from tests.team import AGENT, API, AUTHOR, HISTORIES, PARTNER, VISITOR, build_site, history, landed

ATOM = "{http://www.w3.org/2005/Atom}"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text("utf-8") for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "histories",
    [
        HISTORIES,
        HISTORIES[:1],
        [HISTORIES[0], history([], "acme/idle")],
        [History(Repository("folder"), [replace(change, repository="folder") for change in API])],
        [history(API[6:7])],
        [history([landed(1, "Bump x from 1 to 2", AGENT, "09-01", "uv.lock", reviewers=(PARTNER,))])],
        [history([])],
    ],
    ids=["several", "one", "one idle", "no origin", "one change", "only a bot", "empty"],
)
def test_no_link_is_broken_and_nothing_is_loaded_from_elsewhere(tmp_path, histories):
    build_site(tmp_path, histories)
    assert broken_links(tmp_path) == []
    assert not re.search(r'src="\w+:|<link[^>]*href="\w+:|url\(|@import', "".join(contents(tmp_path).values()))


def test_the_link_check_sees_missing_files_and_places(tmp_path):
    (tmp_path / "a.html").write_text('<p id="here"><a href="#here"><a href="a.html#gone"><a href="b.html">')
    assert sorted(broken_links(tmp_path)) == ["a.html: a.html#gone", "a.html: b.html"]


def test_there_is_a_page_for_each_month_repository_and_person(tmp_path):
    build_site(tmp_path)
    pages = {re.sub(r"-[0-9a-f]{10}", "", name).removesuffix(".html") for name in contents(tmp_path) if ".html" in name}
    assert {page for page in pages if not re.search("languages/|skills/", page)} == {
        *("index", "months/index", "repositories/index", "people/index"),
        *(f"months/2025-{month}" for month in ("06", "07", "09", "10")),
        *(f"repositories/acme-api{page}" for page in ("", "/2025-06", "/2025-09", "/2025-10")),
        *(f"repositories/acme-web{page}" for page in ("", "/2025-06", "/2025-07")),
        *(f"people/author{page}" for page in ("", "/2025-06", "/2025-07", "/2025-09")),
        *(f"people/partner{page}" for page in ("", "/2025-09", "/2025-10")),
        *(f"people/reviewer{page}" for page in ("", "/2025-06")),
        *(f"people/visitor{page}" for page in ("", "/2025-09")),
    }


def test_peoples_counts_add_up_to_the_organisations(tmp_path):
    site = build_site(tmp_path)
    assert sum(profile.totals.changes for profile in site.profiles) == site.overall.totals.changes == 9
    assert "<dt>Changes</dt><dd>9</dd>" in (tmp_path / "index.html").read_text("utf-8")


def test_awkward_names_get_safe_and_distinct_files():
    names = ["../../etc/passwd", "C:\\x", "李", "王", "José", "Jose", "JOSE", "index", "con", ".", "", "x" * 999]
    files = [file_name(name, name) for name in names]
    assert len(set(files)) == len(names)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]{9,51}", name) for name in files)
    assert file_name("José", "1") == "jose-6b86b273ff"


def test_namesakes_each_get_a_page(tmp_path):
    twins = [Person(key, name="Same Name") for key in "ab"]
    build_site(tmp_path, [history([landed(n, f"fix: bug {n}", who, "09-01", "a.py") for n, who in enumerate(twins)])])
    assert len(list(tmp_path.glob("people/same-name-*.html"))) == 2


def test_a_long_directory_is_grouped_by_letter_and_loses_nobody(tmp_path):
    names = ["Émile", "Łukasz", "李", "_x", "ßeta", *(f"zed {n}" for n in range(30))]
    changes = [landed(n, f"fix: bug {n}", Person(name, name=name), "09-01", "a.py") for n, name in enumerate(names)]
    build_site(tmp_path, [history(changes)])
    directory = contents(tmp_path)["people/index.html"]
    assert re.findall(r'id="letter-(\w+)"', directory) == ["E", "L", "S", "Z", "Other"]
    assert directory.count("<bdi>") == len(names)
    assert broken_links(tmp_path) == []


def test_a_language_keeps_its_colour_from_chart_to_chart():
    whole, part = (
        SimpleNamespace(all_languages=[Evidence(name, 1, ()) for name in names], lines=len(names))
        for names in ("ABCDEFGH", "HCGA")
    )
    colours = {share.name: share.colour for share in languages(part, whole)}
    assert {share.name: share.colour for share in languages(whole)}.items() >= {n: colours[n] for n in "AC"}.items()
    assert len(set(colours.values())) == 4


def test_an_opt_out_is_removed_on_rebuilding_and_other_files_stay(tmp_path):
    build_site(tmp_path)
    (page,) = tmp_path.glob("people/visitor-*.html")
    own = {"CNAME": "digest.example", "people/team.html": (tmp_path / "people/index.html").read_text("utf-8")}
    for name, text in own.items():
        (tmp_path / name).write_text(text, "utf-8")
    site = build_site(tmp_path, opted_out={VISITOR})
    after = contents(tmp_path)
    assert not page.exists()
    assert {name: after.pop(name) for name in own} == own
    assert [name for name, text in after.items() if "visitor" in text.lower()] == []
    assert site.overall.totals.changes == 9


def test_a_coauthors_month_does_not_name_an_author_who_opted_out(tmp_path):
    build_site(tmp_path, opted_out={AUTHOR})
    (page,) = tmp_path.glob("people/partner-*/2025-09.html")
    assert "add webhooks" in page.read_text("utf-8") and "Main Author" not in page.read_text("utf-8")


def test_a_hidden_change_is_nowhere(tmp_path):
    build_site(tmp_path, corrections=Corrections(hidden=frozenset({"acme/api#6"})))
    assert [name for name, text in contents(tmp_path).items() if re.search("secret|/pull/6", text)] == []
    assert "1 hidden change" in contents(tmp_path)["months/2025-09.html"]


def test_a_rebuild_is_identical(tmp_path):
    build_site(tmp_path)
    first = contents(tmp_path)
    build_site(tmp_path)
    assert contents(tmp_path) == first


def test_someone_elses_file_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"index\.html was not written by Digestbot"):
        build_site(tmp_path)
    assert contents(tmp_path) == {"index.html": "mine"}


def test_an_edited_manifest_removes_nothing_outside_the_folder(tmp_path):
    out, precious = tmp_path / "out", tmp_path / "precious"
    out.mkdir()
    precious.write_text("mine")
    (out / "link").symlink_to(tmp_path)
    (out / MANIFEST).write_text(json.dumps(["../precious", str(precious), "link/precious", "."]))
    assert write_site(out, lambda *_: [("index.html", str)]) == 0
    assert precious.exists()
    (out / MANIFEST).write_text("<<<<<<<")
    with pytest.raises(InputError, match="damaged"):
        write_site(out, lambda *_: [])


def test_the_files_of_an_interrupted_build_are_still_ours(tmp_path):
    with pytest.raises(ZeroDivisionError):
        write_site(tmp_path, lambda *_: [("people/a.html", str), ("b.html", lambda: 1 / 0)])
    assert write_site(tmp_path, lambda *_: [("b.html", str)]) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == [MANIFEST, "b.html"]


def test_the_feed_is_atom_whatever_titles_hold(tmp_path):
    changes = [*API, landed(9, "feat: add ]]><b>bold</b> & \x1b\ud800 output", PARTNER, "11-02", "a.py")]
    build_site(tmp_path, [history(changes)], base_url="https://acme.example/digest/")
    entries = ElementTree.parse(tmp_path / "feed.xml").findall(f"{ATOM}entry")
    assert len({entry.findtext(f"{ATOM}id") for entry in entries}) == 4
    assert entries[0].findtext(f"{ATOM}title") == "November 2025 digest: acme/api"
    assert entries[0].findtext(f"{ATOM}updated") == "2025-11-02T02:00:00+00:00"
    assert entries[0].find(f"{ATOM}link").get("href") == "https://acme.example/digest/months/2025-11.html"
    assert entries[0].findtext(f"{ATOM}summary") == "In November, 1 change landed."
    assert "&lt;b&gt;bold" in entries[0].findtext(f"{ATOM}content")
    assert entries[0].findtext(f"{ATOM}content").startswith("<p>")


def test_a_later_revert_updates_the_feed_entry_of_the_month_that_it_rewrites(tmp_path):
    build_site(tmp_path, [history(API)])
    june = ElementTree.parse(tmp_path / "feed.xml").findall(f"{ATOM}entry")[-1]
    assert june.findtext(f"{ATOM}updated") == "2025-09-02T02:00:00+00:00"


def test_a_standalone_digest_needs_no_other_file_and_links_every_change(tmp_path):
    site = build_site(tmp_path / "site")
    digest = site.overall.months[1]
    html = digest_html(digest, site.narrative(digest))
    assert set(re.findall(r'(?:href|src)="([^"]*)"', html)) == {
        f"https://github.com/acme/api/pull/{number}" for number in (4, 5, 6, 7)
    }


def test_an_opt_out_leaves_no_old_address_behind(tmp_path):
    build_site(tmp_path, [history([replace(API[6], author=replace(VISITOR, login=None))])])
    build_site(tmp_path)
    assert list(tmp_path.glob("people/brief-visitor-*.html"))
    build_site(tmp_path, opted_out={VISITOR})
    assert list(tmp_path.rglob("*visitor*")) == []


def test_prose_in_another_language_says_so_and_runs_its_own_way(tmp_path):
    site = build_site(tmp_path)
    digest = site.overall.months[1]
    in_hebrew = structs.replace(site.narrative(digest), language="he")
    assert 'class="lead" lang="he" dir="rtl"' in digest_html(digest, in_hebrew)


def test_notes_that_find_no_room_are_in_a_fold(tmp_path):
    breaking = [landed(n, f"feat!: remove the `option{n}` setting", AUTHOR, "09-05", f"{n}.py") for n in range(1, 30)]
    build_site(tmp_path, [history(breaking)])
    assert re.search(r"<summary>\d+ further upgrade notes</summary>", contents(tmp_path)["months/2025-09.html"])
