from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from bot.errors import InputError
from bot.store.migrate import open_database
from bot.store.tables import metadata
from tests.postgres import free_port
from tests.store.test_released import restore


def test_the_migrations_build_the_tables_that_the_code_expects(database_url):
    def is_ours(name, kind, _):
        return kind != "table" or not name.startswith("procrastinate")

    restore("0001", database_url)
    with closing(open_database(database_url)) as database, database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_ours})
        assert compare_metadata(context, metadata) == []


def test_a_newer_database_is_refused(database_url):
    with closing(open_database(database_url)) as database, database.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="schema 9999, written by a newer Digestbot"):
        open_database(database_url)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (file := tmp_path / "notes.db").write_text("notes\n" * 100)
    with pytest.raises(InputError, match=r"DATABASE_URL.*not a database"):
        open_database(f"sqlite:///{file}")
    assert file.read_text() == "notes\n" * 100


def test_a_server_that_does_not_answer_is_one_line_without_the_password():
    with pytest.raises(InputError, match="cannot open the database") as caught:
        open_database(f"postgresql+psycopg://digestbot:hunter2@127.0.0.1:{free_port()}/digestbot")
    assert "hunter2" not in str(caught.value) and "\n" not in str(caught.value)
