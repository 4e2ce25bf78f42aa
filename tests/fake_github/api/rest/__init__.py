"""The REST endpoints. A handler takes a Call and returns JSON, or a status and JSON."""

from tests.fake_github.api.rest import apps, issues, repositories, work

ROUTES = [*apps.routes, *repositories.routes, *issues.routes]
FOR_LIVE = work.routes
"""Their answers hold only what `make live` reads."""
