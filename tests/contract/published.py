"""GitHub's published schemas and examples, from the npm packages in tests/package.json."""

import json
import os
from functools import cache
from pathlib import Path

import graphql
import pytest

PACKAGES = Path(__file__).parents[1] / "node_modules" / "@octokit"


def read(path):
    if not (PACKAGES / path).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("GitHub's schemas are missing: npm ci --prefix tests")
    return (PACKAGES / path).read_text(encoding="utf-8")


@cache
def graphql_schema():
    # The published schema breaks a rule about deprecated interface fields that graphql-core enforces.
    return graphql.build_schema(read("graphql-schema/schema.graphql"), assume_valid=True, no_location=True)


@cache
def rest_description():
    description = json.loads(read("openapi/generated/api.github.com.json"), object_hook=_without_nullable)
    # The package says that an installation's account is a user and an enterprise at once; it is one or the other.
    account = description["components"]["schemas"]["installation"]["properties"]["account"]["anyOf"][0]
    account["anyOf"] = account.pop("allOf")
    return description


@cache
def webhook_description():
    return json.loads(read("openapi-webhooks/generated/api.github.com.json"))


@cache
def webhook_examples():
    events = json.loads(read("webhooks-examples/api.github.com/index.json"))
    return {event["name"]: event["examples"] for event in events}


def _without_nullable(schema):
    """OpenAPI 3.0's `nullable`, as JSON Schema says it."""
    return (
        {"anyOf": [schema, {"type": "null"}]} if schema.get("nullable") is True and schema.pop("nullable") else schema
    )
