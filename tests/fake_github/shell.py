import os

from bot.config.settings import Settings


def forget_settings():
    """For a script that runs the app: a DATABASE_URL in the shell must not lead it into a real deployment."""
    for name in [name for name in os.environ if name.lower() in Settings.model_fields]:
        del os.environ[name]
