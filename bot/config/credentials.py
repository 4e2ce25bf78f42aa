"""The set-up page's files with the App's credentials and the model, and the private key. No error quotes a key."""

import base64
import json
import os
import re
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ClassVar, Self

import msgspec

from bot.errors import InputError

VERSION = 1
_PEM = re.compile(r"-----BEGIN ((?:RSA )?PRIVATE KEY)-----([A-Za-z0-9+/=\s]+)-----END \1-----")
_LONGEST_PATH = 255


class _Saved(msgspec.Struct, kw_only=True):
    FILE: ClassVar[str]
    version: int = VERSION

    @classmethod
    def read(cls, data_dir: Path) -> Self | None:
        path = data_dir / cls.FILE
        try:
            saved = json.loads(path.read_bytes())
            if saved["version"] > VERSION:
                raise InputError(f"{path} was written by a newer Digestbot; upgrade this one")
            return msgspec.convert(saved, cls)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"cannot read {path} in DATA_DIR: {error.strerror}") from None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is damaged; restore it, or remove it and set up again") from None

    def write(self, data_dir: Path) -> None:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(data_dir / self.FILE) as partial:
            partial.write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


class Credentials(_Saved):
    FILE = "credentials.json"
    app_id: str
    private_key: str
    webhook_secret: str
    github_api_url: str
    github_graphql_url: str
    github_server_url: str


class SavedModel(_Saved):
    FILE = "model.json"
    llm_model: str | None = None
    llm_base_url: str | None = None
    llm_api_key: str | None = None
    llm_allow_private: bool = False
    llm_send_diffs: bool | None = None

    @classmethod
    def read(cls, data_dir: Path) -> Self:
        """The commands also run for users who may not look into the server's folder."""
        return (super().read(data_dir) if os.path.exists(data_dir / cls.FILE) else None) or cls()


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
    with suppress(ValueError):
        text = text if "-----" in text else base64.b64decode(text).decode("utf-8-sig")
    return key_from_text(text)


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


def key_from_text(text: str) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm  # slow to import, and a preview has no key
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    if block := _PEM.search(re.sub(r"\\+[rn]", "\n", text)):
        body = "\n".join(textwrap.wrap("".join(block[2].split()), 64))
        pem = f"-----BEGIN {block[1]}-----\n{body}\n-----END {block[1]}-----\n"
        with suppress(ValueError, UnsupportedAlgorithm):
            if isinstance(load_pem_private_key(pem.encode(), password=None), RSAPrivateKey):
                return pem
    raise ValueError(
        "does not hold a whole, unencrypted RSA private key; use the .pem file from the App's settings page"
        " (in .env, a key of several lines needs double quotes)"
    )
