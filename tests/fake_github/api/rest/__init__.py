"""The REST endpoints. A handler takes a Call and returns JSON, or a status and JSON."""

from tests.fake_github.api.rest import apps, issues, repositories

ROUTES = [*apps.routes, *repositories.routes, *issues.routes]
