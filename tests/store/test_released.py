"""Data stored by every released schema version opens whole."""

import json
from contextlib import closing
from datetime import UTC, datetime

import pytest
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from sqlalchemy import JSON, MetaData, create_engine, select

from bot.app.plan import decide
from bot.app.runtime import Runtime
from bot.app.target import explanation
from bot.channels import markers
from bot.config.settings import load_settings
from bot.store import installations, posts, tables
from bot.store.database import Database
from bot.store.migrate import open_database, run_alembic
from tests.store import first_schema
from tests.store.released import FOLDER, digests

VERSIONS = sorted(file.stem for file in FOLDER.glob("*.sqlite"))


def held(version):
    return json.loads((FOLDER / f"{version}.json").read_text("utf-8"))


def restore(version, url):
    """The saved rows, in that version's own schema, on either kind of database."""
    saved, tables = create_engine(f"sqlite:///file:{FOLDER / version}.sqlite?immutable=1&uri=true"), MetaData()
    tables.reflect(saved, only=lambda name, _: name != "alembic_version")
    with closing(Database(url)) as database, database.transaction() as target, saved.connect() as source:
        first_schema.create(Operations(MigrationContext.configure(target)))
        run_alembic(target, "stamp", "0001")
        run_alembic(target, "upgrade", version)
        for table in tables.sorted_tables:
            for column in (column for column in table.columns if isinstance(column.type, JSON)):
                column.type = JSON(none_as_null=True)
            for row in source.execute(table.select()):
                target.execute(table.insert(), row._asdict())
    saved.dispose()


@pytest.mark.parametrize("version", VERSIONS)
async def test_its_digests_are_the_same_after_migrating(version, database_url):
    restore(version, database_url)
    with closing(open_database(database_url)) as database:
        assert await digests(Runtime(load_settings(), database, identity=None)) == held(version)["digests"]


@pytest.mark.parametrize("version", VERSIONS)
def test_its_posts_are_recognised_by_their_markers(version):
    bodies = held(version)["bodies"]
    assert sorted(map(markers.key_of, bodies)) == sorted(held(version)["digests"])
    assert all(map(markers.is_untouched, bodies))


@pytest.mark.parametrize(
    ("sentence", "code"),
    [
        ("Someone has edited it by hand, so only `/digest regenerate` rewrites it.", "edited"),
        ("No work by people that can be shown here landed in that month.", "quiet"),
        ("Without a `digest.yml`, the first digest goes only to the 10 busiest repositories.", "not_busiest"),
        ("Issues are off in `acme/api`, so digests cannot be posted there. Turn them on.", "unpostable"),
        ("The organisation's `digest.yml` has `hub: hub`, but the app is not installed there.", "misconfigured"),
    ],
)
def test_a_stored_sentence_becomes_a_code_and_reads_the_same(sentence, code, database_url):
    restore("0001", database_url)
    with closing(Database(database_url)) as database, database.transaction() as connection:
        connection.execute(tables.posts.update().values(reason=sentence))
    with closing(open_database(database_url)) as database, database.transaction() as connection:
        migrated = [posts.get(connection, key) for key in held("0001")["digests"]]
    assert {(post.reason, explanation(post)) for post in migrated} == {(code, sentence)}


def test_posts_of_the_first_release_are_held_and_so_is_a_notice_that_it_did_not_give(database_url):
    restore("0001", database_url)
    with closing(open_database(database_url)) as database, database.transaction() as connection:
        assert all(posts.get(connection, key).predates_upgrade for key in held("0001")["digests"])
        [notice] = posts.notices(connection, installations.every(connection)[0].id)
        assert notice.predates_upgrade and notice.key == f"notice:r{notice.repository_id}:private-hub"


def test_an_upgrade_plans_what_was_planned_and_no_more(database_url):
    restore("0001", database_url)
    with closing(open_database(database_url)) as database, database.transaction() as connection:
        [installation] = installations.every(connection)
        plan = decide(connection, installation.id, datetime(2025, 11, 1, 10, tzinfo=UTC))
    assert {str(digest.period) for digest in plan.digests} == {"2025-10"}
    assert set(map(str, plan.digests)) <= set(held("0001")["digests"])
    assert all(list(progress) == ["monthly"] for progress in plan.progress.values())


def test_an_outsiders_corrections_lose_the_digests_voice(database_url):
    restore("0010", database_url)
    with closing(Database(database_url)) as database, database.transaction() as connection:
        connection.execute(tables.requests.update().values(role="subject"))
    with closing(open_database(database_url)) as database, database.transaction() as connection:
        rows = [row for table in (tables.corrections, tables.choices) for row in connection.execute(table.select())]
    values = {row.field: row.value for row in rows}
    assert values["outsider_title"]["value"] == "Kept tokens" and values["outsider_note"]["value"] == "A good month."
    assert [field for field in values if not field.startswith("outsider_")] == ["subscribed"]


def test_words_typed_in_another_private_repository_go_back_to_its_digest(database_url):
    restore("0010", database_url)
    with closing(Database(database_url)) as database, database.transaction() as connection:
        vault = connection.scalar(select(tables.repositories.c.id).filter_by(visibility="private"))
        connection.execute(tables.posts.update().values(place_id=vault))
    with closing(open_database(database_url)) as database, database.transaction() as connection:
        limited = connection.execute(tables.corrections.select().where(tables.corrections.c.digest != "")).all()
        titles = connection.execute(tables.corrections.select().filter_by(field="title")).all()
    assert limited == titles and [row.value for row in titles] == ["Kept tokens"]
