"""The registered GitHub App."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

MANIFEST = yaml.safe_load((Path(__file__).parents[3] / "app.yml").read_text())


@cache
def key_pair():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass
class App:
    """By default it has what app.yml asks for, so a permission or event missing there fails the tests."""

    id: int = 424242
    slug: str = "digestbot"
    name: str = "Digestbot"
    client_id: str = "Iv23liFakeClientId00"
    webhook_secret: str = "a secret shared with the fake"
    setup_url: str | None = None
    permissions: dict = field(default_factory=lambda: dict(MANIFEST["default_permissions"]))
    events: list = field(default_factory=lambda: list(MANIFEST["default_events"]))

    @cached_property
    def private_key(self):
        pem, pkcs1 = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
        return key_pair().private_bytes(pem, pkcs1, serialization.NoEncryption()).decode()
