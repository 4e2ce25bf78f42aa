"""Who is calling, and what they may touch. All of it runs on real time."""

import secrets
import time
from dataclasses import dataclass
from typing import Any

import jwt

from tests.fake_github.refusal import Refusal, inaccessible
from tests.fake_github.world.app import key_pair

LONGEST_JWT = 600


@dataclass(eq=False)
class Caller:
    """Anonymous, the app itself (a JWT), an installation, a workflow's token for one repository, or a person's."""

    actor: Any = None
    installation: Any = None
    repository: Any = None
    permissions: dict | None = None
    expires: float = float("inf")
    is_app: bool = False
    is_person: bool = False

    @property
    def budget(self):
        """Whose rate limit a call counts against."""
        return self.installation or self.repository or (self.is_person and self.actor) or self.is_app

    def covers(self, repo):
        if self.is_person:
            return repo.role_of(self.actor) not in (("none",) if repo.private else ("none", "read"))
        return self.installation.covers(repo) if self.installation else repo is self.repository

    def sees(self, repo):
        return not repo.deleted and (not repo.private or self.covers(repo))

    def need(self, repo, permission, level="read"):
        if level == "read" and not repo.private:
            return
        if not self.covers(repo) or self.permissions.get(permission) not in (level, "write"):
            raise inaccessible()
        if level == "write" and repo.archived:
            raise Refusal(403, "Repository was archived so is read-only.")


class Auth:
    def __init__(self, github):
        self.github, self.tokens = github, {}
        self.token_lifetime = 3600
        self.skew = 0  # seconds by which the caller's clock is ahead of GitHub's

    def mint(self, installation):
        token = f"ghs_{self.github.app.id}_" + ".".join(secrets.token_urlsafe(size) for size in (30, 280, 64))
        expires, permissions = time.time() + self.token_lifetime, dict(installation.permissions)
        self.tokens[token] = Caller(self.github.bot, installation, permissions=permissions, expires=expires)
        return token

    def workflow_token(self, repo, **permissions):
        """A GITHUB_TOKEN. By default it has the permissions that the app has."""
        token = f"ghs_{secrets.token_hex(18)}"
        granted = self.github.app.permissions | permissions
        self.tokens[token] = Caller(self.github.actions_bot, repository=repo, permissions=granted)
        return token

    def personal_token(self, who):
        """It reaches every repository in which that person has a role."""
        token = f"ghp_{secrets.token_hex(18)}"
        self.tokens[token] = Caller(self.github.account(who), permissions=self.github.app.permissions, is_person=True)
        return token

    def expire_tokens(self):
        for caller in list(self.tokens.values()):
            if caller.installation:
                caller.expires = 0

    def identify(self, header):
        if header is None:
            return Caller()
        scheme, _, credential = header.partition(" ")
        if scheme.lower() == "bearer" and credential.startswith("eyJ"):
            self._verify(credential)
            return Caller(is_app=True)
        caller = self.tokens.get(credential) if scheme.lower() in ("bearer", "token") else None
        installation = caller and caller.installation
        uninstalled = installation and installation.id not in self.github.installations
        if not caller or caller.expires <= time.time() or uninstalled:
            raise Refusal(401, "Bad credentials")
        if installation and installation.suspended_at:
            raise suspended()
        return caller

    def _verify(self, token):
        app, now = self.github.app, time.time() - self.skew
        options = {"verify_exp": False, "verify_iat": False, "require": ["iat", "exp", "iss"]}
        try:
            claims = jwt.decode(token, key_pair().public_key(), algorithms=["RS256"], options=options)
        except jwt.InvalidTokenError:
            raise Refusal(401, "A JSON web token could not be decoded") from None
        if str(claims["iss"]) not in (str(app.id), app.client_id):
            raise Refusal(404, "Integration not found")
        if not isinstance(claims["iat"], int) or claims["iat"] > now:
            raise Refusal(401, "'Issued at' claim ('iat') must be an Integer representing a time in the past")
        if not isinstance(claims["exp"], int) or claims["exp"] <= now:
            raise Refusal(401, "'Expiration time' claim ('exp') must be a numeric value representing the future time")
        if claims["exp"] > now + LONGEST_JWT:
            raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")


def suspended():
    return Refusal(403, "This installation has been suspended")
