"""The file in DATA_DIR where the set-up page keeps the App's credentials."""

import json
import os
import tempfile
from pathlib import Path

from pydantic import BaseModel, ValidationError

from bot.errors import InputError

FILE_NAME = "credentials.json"
VERSION = 1


class Credentials(BaseModel):
    version: int = VERSION
    app_id: str
    private_key: str
    webhook_secret: str
    github_api_url: str
    github_graphql_url: str
    github_server_url: str


def read_credentials(data_dir: Path) -> Credentials | None:
    path = data_dir / FILE_NAME
    try:
        saved = json.loads(path.read_bytes())
        if saved["version"] > VERSION:
            raise InputError(f"{path} was written by a newer Digestbot; upgrade this one")
        return Credentials.model_validate(saved)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read {path} in DATA_DIR: {error.strerror}") from None
    except (ValidationError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; restore it, or remove it and set up again") from None


def write_credentials(data_dir: Path, credentials: Credentials) -> None:
    """All or nothing, and never readable by others: mkstemp creates its file with mode 0600."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=data_dir, prefix=".credentials-")
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(credentials.model_dump_json(indent=2) + "\n")
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, data_dir / FILE_NAME)
    finally:
        Path(temporary).unlink(missing_ok=True)
