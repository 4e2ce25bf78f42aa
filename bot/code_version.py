import hashlib
import sys
from functools import cache
from pathlib import Path

from bot.resources import TEMPLATES


@cache
def code_version() -> str:
    """Differs whenever the code, its data, the templates, a library or Python do. Results that are kept carry it."""
    libraries = sorted({each.name for folder in sys.path for each in Path(folder).glob("*.dist-info")})
    version = hashlib.sha256(ascii((sys.version, libraries)).encode())
    for folder in (Path(__file__).parent, TEMPLATES):
        for path in sorted(folder.rglob("*")):
            if path.suffix != ".pyc" and path.is_file():
                version.update(path.relative_to(folder).as_posix().encode())
                version.update(hashlib.sha256(path.read_bytes()).digest())
    return version.hexdigest()
