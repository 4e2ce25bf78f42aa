"""A change is analysed once, and a digest from stored analyses is the digest that fresh ones give."""

from collections import Counter
from dataclasses import fields, replace

import pytest
from sqlalchemy import event

from bot.app import change_loader
from bot.app.digests.inputs import for_digest
from bot.app.digests.post import made_for
from bot.app.operate.erasure import erase_person
from bot.app.target import locate
from bot.domain.change import Change
from bot.render.digest_markdown import digest_pages
from bot.render.json_formats import digest_json
from bot.store import posts
from bot.writing.builtin import outline
from tests.scene import AUGUST, EVERYTHING, SEPTEMBER, configure, once, text

WHY = "Previously, users could not log in under load, because requests exhausted the pool."


def varied_work(scene):
    api, engine = scene.repository("api"), scene.repository("engine")
    vault = scene.repository("vault", visibility="private")
    configure(engine, "ignore: {paths: ['vendor/**'], labels: [skip]}\nthemes: {Storage: ['src/store/**']}\n")
    old = api.merge("Add a cache of tokens", "bob", at=AUGUST)
    for number in range(30):
        api.merge(f"Tune the search ranking of field{number}", "bob", at=AUGUST)
    for number in range(9):
        name = "FlyWheel" if number % 3 else "flywheel"
        files = [f"src/search/part{number}.py", "tests/test_search.py"]
        api.merge(f"[search] Add paged results to {name} view{number}", at=SEPTEMBER, files=files, reviews=["bob"])
    pooled = api.merge("Reuse connections", "bob", at=SEPTEMBER, body=WHY, closes=["Too many connections are open"])
    api.merge("Tidy the pool", "bob", at=SEPTEMBER, body=f"Follow-up to #{pooled.number}", coauthors=["carol"])
    api.merge(f'Revert "{old.title}"', "carol", at=SEPTEMBER, body=f"Reverts acme/api#{old.number}")
    api.merge(f'Reland "{old.title}"', "bob", at="2025-09-11")
    api.merge("Fix the escaping of names", at=SEPTEMBER, body="Fixes CVE-2025-1234. An attacker could run a script.")
    api.merge("Rename the port", at=SEPTEMBER, body="BREAKING CHANGE: you must now set `PORT` instead of `HTTP_PORT`.")
    api.merge("Drop support for Python 3.9", "carol", at=SEPTEMBER)
    api.merge("Speed up sorting", "carol", at=SEPTEMBER, body="Sorting a large list is now 3x faster than before.")
    api.merge("Bump requests from 2.1.0 to 2.2.0", "dependabot[bot]", at=SEPTEMBER, files=["requirements.txt"])
    api.merge("wip", at=SEPTEMBER, body="Adds a retry to the uploader.\n\nAssisted-by: Claude Code")
    api.merge("Add quotas", at=SEPTEMBER, closes=[vault.open_issue("Customer Initech floods the shared queue")])
    api.merge("Add exports", at=SEPTEMBER, write={"news/7.feature.md": "Lists can now be exported as CSV files.\n"})
    api.release("v1.0.0", at="2025-09-20", body="## Security\n\n- Names are escaped (CVE-2025-1234)\n")
    engine.merge("Add a CUDA kernel", "carol", at=SEPTEMBER, files=["src/store/gemm.h", "package-lock.json"])
    engine.merge("Fix a mutex deadlock", "bob", at=SEPTEMBER, files=["src/store/gemm.cpp"], labels=["bug"])
    engine.merge("Update the vendored parser", "bob", at=SEPTEMBER, files=["vendor/parser.c"])
    engine.merge("Try something", "bob", at=SEPTEMBER, labels=["skip"])
    engine.push("Document the store", "carol", at=SEPTEMBER, files=["docs/store.md"])
    return api


def told(material, made):
    digest = material.digest(made.digest.scope, made.digest.period)
    narrative = outline.write(digest, "detailed")
    ranking = [(item.ids, item.importance, item.for_users) for item in digest.items]
    return digest_json(digest, narrative), digest_pages(digest, narrative), ranking


def stored_and_fresh(connection, settings, key):
    target = locate(connection, key)
    made = made_for(connection, settings, target)
    material = made.inputs
    whole = for_digest(
        connection, target.audience, target.id, material.config, settings.github_server_url, with_text=True
    )
    fresh = [
        replace(each, changes=[replace(change, facts=None) for change in each.changes]) for each in whole.histories
    ]
    reused = sum(bool(change.facts and not change.body) for each in material.histories for change in each.changes)
    return told(material, made), told(replace(material, histories=fresh), made), reused


@pytest.fixture
def analysed(monkeypatch):
    """How often each change has been."""
    counts, real = Counter(), change_loader.analyse

    def counting(changes, *rest, **options):
        counts.update(change.id for change in changes)
        return real(changes, *rest, **options)

    monkeypatch.setattr(change_loader, "analyse", counting)
    return counts


async def test_digests_from_stored_analyses_equal_fresh_ones(scene):
    scene.repository("hub")
    api = varied_work(scene)
    await scene.install(**EVERYTHING, teams={"Search": {"paths": ["src/search/**"]}})
    await scene.say(api.post("September"), "/digest move #33 fix\n/digest retitle #34 Paging\n/digest hide #35")
    assert all(word in text(api.post("September")) for word in ("CVE-2025-1234", "HTTP_PORT", "3x faster"))

    written = [post for post in await scene.bot.read(posts.of_installation, scene.installation.id) if post.node_id]
    assert {post.scope for post in written} == {"repository", "contributor", "team", "organization"}
    reuses = []
    for post in written:
        stored, fresh, reused = await scene.bot.read(stored_and_fresh, scene.bot.service.settings, post.key)
        assert stored == fresh
        reuses.append(reused)
    assert max(reuses) > 12


def without(kind, *names):
    """A subclass in which reading one of these fields fails."""

    def forbidden(_):
        raise LookupError

    return type(kind.__name__, (kind,), {name: property(forbidden, lambda *_: None) for name in names})


@once
async def test_an_analysis_reads_nothing_that_can_change_while_it_stays_valid(scene, monkeypatch):
    people = "author", "coauthors", "reviewers"
    strict, real = without(Change, *people, "requester", "released_in", "landed_at"), change_loader.analyse

    def analyse(changes, *rest, **options):
        names = [field.name for field in fields(Change) if field.init]
        return real([strict(**{name: getattr(change, name) for name in names}) for change in changes], *rest, **options)

    monkeypatch.setattr(change_loader, "analyse", analyse)
    varied_work(scene)
    await scene.install()
    rows = [row for row in await scene.bot.rows("changes") if row.analysis_version]
    assert len(rows) > 50
    assert [row.details["title"] for row in rows if not row.analysis] == []


@once
async def test_all_scopes_share_one_analysis_and_reading_again_keeps_it(scene, analysed):
    scene.repository("hub")
    api = scene.api()
    await scene.install(**EVERYTHING)
    await scene.say(api.post("September"), "/digest regenerate\n/digest me\n/digest profile")
    assert (analysed["acme/api#1"], analysed["acme/api#2"]) == (1, 1)

    pull = api.merge("Add sorting")
    await scene.later()
    assert analysed[f"acme/api#{pull.number}"] == 1
    await scene.bot.go_to("2025-11-01T09:00")
    assert "Add sorting" in api.post("October").body
    assert set(analysed.values()) == {1}


@pytest.mark.parametrize(
    ("edit", "shown"),
    [
        ({"title": "Add cursors to search"}, "Add cursors"),
        ({"body": WHY}, "exhausted the pool"),
        ({"labels": ["documentation"]}, "Documentation"),
    ],
)
async def test_an_edit_has_only_that_change_analysed_again(scene, analysed, edit, shown):
    api = scene.api()
    await scene.install()
    assert shown not in text(api.post())
    scene.github.clock.advance(seconds=1)
    api.pulls[1].edit(**edit)
    await scene.say(api.post(), "/digest regenerate")
    assert shown in text(api.post())
    assert (analysed["acme/api#1"], analysed["acme/api#2"]) == (2, 1)


@once
async def test_settings_and_code_are_part_of_the_version(scene, analysed, monkeypatch):
    api = scene.api()
    api.merge("Add a client", at=SEPTEMBER, files=[("client/api.py", 7000, 0)])
    await scene.install()
    assert "generated" not in text(api.post())

    api.write(".gitattributes", "client/** linguist-generated\n")
    await scene.later()
    assert "7,000 generated" in text(api.post())
    await scene.reconfigure(ignore={"paths": ["client/**"]})
    assert "Add a client" not in text(api.post())
    assert analysed["acme/api#1"] == 3

    monkeypatch.setattr(change_loader, "code_version", lambda: "the next release")
    await scene.say(api.post(), "/digest regenerate")
    assert analysed["acme/api#1"] > 3


@once
async def test_a_roll_up_reads_stored_analysis_and_no_description(scene):
    hub, api = scene.repository("hub"), scene.repository("api")
    for number in range(20):
        api.merge(f"Add endpoint{number}", f"person{number}", at=SEPTEMBER, body=WHY)
    await scene.install(hub="hub", digests=["organization"])
    [post] = await scene.bot.read(posts.of_installation, scene.installation.id)

    def statements(connection):
        sent = []
        event.listen(connection, "before_cursor_execute", lambda _, __, statement, *rest: sent.append(statement))
        digest = made_for(connection, scene.bot.service.settings, locate(connection, post.key)).digest
        return sent, outline.write(digest).highlights

    sent, highlights = await scene.bot.read(statements)
    assert "Add endpoint0" in text(hub.post())
    assert any("changes.analysis" in statement for statement in sent)
    assert {each.reason for each in highlights} == {WHY}
    assert not any("changes.details" in statement for statement in sent)


async def test_a_name_that_is_erased_during_the_analysis_is_not_stored(scene, monkeypatch):
    api, real = scene.api(), change_loader.analyse
    await scene.install()
    erasures = []

    def interrupted(changes, *rest, **options):
        if any("zquill" in change.title for change in changes) and not erasures:
            erasures.append(erase_person(scene.bot.service.db, "zquill", scene.bot.now(), dry_run=False))
        return real(changes, *rest, **options)

    monkeypatch.setattr(change_loader, "analyse", interrupted)
    api.merge("Add the export that zquill asked for", "zquill")
    await scene.later()
    assert erasures
    assert "zquill" not in repr(await scene.bot.rows("changes"))
