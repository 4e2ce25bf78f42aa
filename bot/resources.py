"""The files that ship beside the code, and a version that covers them all."""

import hashlib
import os
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = Path(__file__).parent
# The wheel holds these inside the package; a checkout keeps them at its top level.
_ROOT = _PACKAGE if (_PACKAGE / "app.yml").exists() else _PACKAGE.parent

TEMPLATES = _ROOT / "templates"
APP_MANIFEST = _ROOT / "app.yml"


@cache
def templates(folder: str) -> "Environment":
    """Only HTML and XML are escaped here. Whoever fills another kind of template escapes each value."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape  # slow to import

    return Environment(
        loader=FileSystemLoader(TEMPLATES / folder),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


@cache
def code_version() -> str:
    """Differs whenever the code, its data, the templates, a library or Python do. Results that are kept carry it."""
    libraries = sorted({each.name for folder in sys.path for each in Path(folder).glob("*.dist-info")})
    version = hashlib.sha256(ascii((sys.version, libraries)).encode())
    for top in (_PACKAGE, TEMPLATES):
        for folder, _, names in sorted(os.walk(top)):
            for name in () if folder.endswith("__pycache__") else sorted(names):
                with open(f"{folder}/{name}", "rb") as file:
                    version.update(name.encode() + hashlib.sha256(file.read()).digest())
    return version.hexdigest()
