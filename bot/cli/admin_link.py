from bot.app.admin.server_database import stored
from bot.app.operate.admin_links import Tokens
from bot.app.runtime import real_time
from bot.config.settings import load_settings
from bot.store.backup import sqlite_file
from bot.store.migrate import open_database


def admin_link() -> None:
    settings = load_settings()
    if (file := sqlite_file(settings.database_url)) and not file.exists():
        open_database(settings.database_url).close()
    with stored(settings) as database, database.transaction() as connection:
        print(Tokens(connection).link(settings, real_time()))
