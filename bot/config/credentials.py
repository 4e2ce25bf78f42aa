"""The set-up page's files with the App's credentials and the model, and the private key. No error quotes a key."""

import base64
import json
import os
import re
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bot.errors import InputError

FILE_NAME = "credentials.json"
MODEL_FILE_NAME = "model.json"
VERSION = 1
_PEM = re.compile(r"-----BEGIN ((?:RSA )?PRIVATE KEY)-----([A-Za-z0-9+/=\s]+)-----END \1-----")
_LONGEST_PATH = 255
_NOT_A_KEY = (
    "does not hold a whole, unencrypted RSA private key; use the .pem file from the App's settings page"
    " (in .env, a key of several lines needs double quotes)"
)


class Credentials(BaseModel):
    version: int = VERSION
    app_id: str
    private_key: str
    webhook_secret: str
    github_api_url: str
    github_graphql_url: str
    github_server_url: str


class SavedModel(BaseModel):
    version: int = VERSION
    llm_model: str | None = None
    llm_base_url: str | None = None
    llm_api_key: str | None = None
    llm_allow_private: bool = False
    llm_send_diffs: bool | None = None


_Saved = TypeVar("_Saved", bound=BaseModel)


def read_credentials(data_dir: Path) -> Credentials | None:
    return _read(data_dir / FILE_NAME, Credentials)


def write_credentials(data_dir: Path, credentials: Credentials) -> None:
    _write(data_dir / FILE_NAME, credentials)


def read_model(data_dir: Path) -> SavedModel:
    """The commands also run for users who may not look into the server's folder."""
    path = data_dir / MODEL_FILE_NAME
    return (_read(path, SavedModel) if os.path.exists(path) else None) or SavedModel()


def write_model(data_dir: Path, model: SavedModel) -> None:
    _write(data_dir / MODEL_FILE_NAME, model)


def _read(path: Path, kind: type[_Saved]) -> _Saved | None:
    try:
        saved = json.loads(path.read_bytes())
        if saved["version"] > VERSION:
            raise InputError(f"{path} was written by a newer Digestbot; upgrade this one")
        return kind.model_validate(saved)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read {path} in DATA_DIR: {error.strerror}") from None
    except (ValidationError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; restore it, or remove it and set up again") from None


def _write(path: Path, saved: BaseModel) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.write_text(saved.model_dump_json(indent=2) + "\n", "utf-8")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to fill in its place. All or nothing, and never readable by others: mkstemp gives it mode 0600."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".digestbot-")
    try:
        yield Path(name)
        os.fsync(descriptor)
        os.replace(name, path)
    finally:
        os.close(descriptor)
        Path(name).unlink(missing_ok=True)


def read_private_key(text: str) -> str:
    """PEM, from PEM with real, escaped or lost line breaks, from its base64, or from the path of a file."""
    text = text.strip("'\"")
    if _may_be_path(text):
        return key_from_file(text)
    return key_from_text(text if "-----" in text else _from_base64(text))


def key_from_file(path: str) -> str:
    if not _may_be_path(path):
        raise ValueError("must be the path of the .pem file; the key itself goes in PRIVATE_KEY")
    try:
        text = Path(os.path.expanduser(path)).read_text("utf-8-sig", errors="replace")
    except OSError as error:
        named = path if path.lower().endswith((".pem", ".key")) else "a file of that name"
        raise ValueError(f"gives no key: cannot read {named} ({error.strerror})") from None
    return key_from_text(text)


def _may_be_path(text: str) -> bool:
    return len(text) <= _LONGEST_PATH and "-----" not in text


def _from_base64(text: str) -> str:
    try:
        return base64.b64decode(text).decode("utf-8-sig")
    except ValueError:
        raise ValueError(_NOT_A_KEY) from None


def key_from_text(text: str) -> str:
    block = _PEM.search(re.sub(r"\\+[rn]", "\n", text))
    if not block:
        raise ValueError(_NOT_A_KEY)
    body = "\n".join(textwrap.wrap("".join(block[2].split()), 64))
    pem = f"-----BEGIN {block[1]}-----\n{body}\n-----END {block[1]}-----\n"
    if not _is_rsa(pem):
        raise ValueError(_NOT_A_KEY)
    return pem


def _is_rsa(pem: str) -> bool:
    from cryptography.exceptions import UnsupportedAlgorithm  # slow to import, and a preview has no key
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        return isinstance(load_pem_private_key(pem.encode(), password=None), RSAPrivateKey)
    except (ValueError, UnsupportedAlgorithm):
        return False
