from pathlib import Path

_PACKAGE = Path(__file__).parent
# The wheel holds these inside the package; a checkout keeps them at its top level.
_ROOT = _PACKAGE if (_PACKAGE / "app.yml").exists() else _PACKAGE.parent

TEMPLATES = _ROOT / "templates"
APP_MANIFEST = _ROOT / "app.yml"
