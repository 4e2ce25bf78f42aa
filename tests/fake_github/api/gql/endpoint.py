"""Parses, validates, prices and runs a GraphQL request."""

import re
from functools import cache, lru_cache
from operator import attrgetter
from pathlib import Path

import graphql

from tests.fake_github.api.gql import cost, mutations  # noqa: F401 (mutations registers its resolvers)
from tests.fake_github.api.gql.fields import GETTERS
from tests.fake_github.api.gql.queries import RESOLVERS
from tests.fake_github.refusal import Refusal
from tests.fake_github.times import stamp

SDL = Path(__file__).with_name("schema.graphql")
DICTIONARIES = re.compile(r".*(Connection|Payload)|PageInfo|RateLimit")


@cache
def schema():
    built = graphql.build_schema(SDL.read_text())
    for type in built.type_map.values():
        if graphql.is_object_type(type) and not type.name.startswith("__"):
            for name, field in type.fields.items():
                field.resolve = _resolver(type.name, name, graphql.get_nullable_type(field.type))
    return built


def _resolver(type, name, returns):
    if resolver := RESOLVERS.get(f"{type}.{name}"):
        return lambda parent, info, **arguments: resolver(parent, info.context, **arguments)
    if DICTIONARIES.fullmatch(type):
        get = lambda parent: parent.get(name)  # noqa: E731
    else:
        snake_case = re.sub("(?=[A-Z])", "_", name).lower()
        get = GETTERS.get(f"{type}.{name}") or GETTERS.get(name) or attrgetter(snake_case)
    return (lambda parent, _: stamp(get(parent))) if str(returns) == "DateTime" else (lambda parent, _: get(parent))


@lru_cache(maxsize=256)
def _prepared(text):
    try:
        document = graphql.parse(text)
    except graphql.GraphQLError as error:
        return None, [error]
    return document, graphql.validate(schema(), document)


def _operation(call):
    document, errors = _prepared(call.body["query"])
    return document, document and graphql.get_operation_ast(document, call.body.get("operationName")), errors


def describe(call):
    """Name the call before it runs, so that faults can match it."""
    if not isinstance(call.body, dict) or not isinstance(call.body.get("query"), str):
        raise Refusal(200, "A query attribute must be specified and must be a string.")
    if operation := _operation(call)[1]:
        named = (operation, *operation.selection_set.selections)
        call.operations = tuple(node.name.value for node in named if getattr(node, "name", None))
        call.is_write = operation.operation is graphql.OperationType.MUTATION


def answer(call):
    if not call.caller.actor:
        raise Refusal(401, "This endpoint requires you to be authenticated.")
    document, operation, errors = _operation(call)
    if errors or not operation:
        return {"errors": [error.formatted for error in errors] or [{"message": "An operation name is required"}]}
    points, call.node_count = cost.measure(document, operation, call.variables)
    call.github.limits.spend(call, points)
    call.points = points
    result = graphql.execute_sync(
        schema(),
        document,
        context_value=call,
        variable_values=call.variables,
        operation_name=call.body.get("operationName"),
        type_resolver=lambda node, *_: node.typename,
    )
    data = {} if result.data is None else {"data": result.data}
    return data | ({"errors": [_report(error) for error in result.errors]} if result.errors else {})


def _report(error):
    cause = error.original_error
    if not isinstance(cause, Refusal):
        if cause and not isinstance(cause, graphql.GraphQLError):
            raise cause  # a fault of the fake's own
        return error.formatted
    if cause.kind == "RATE_LIMITED":
        raise cause
    details = [each["message"] for each in cause.errors or () if "message" in each]
    return error.formatted | {"type": cause.kind, "message": "; ".join(details) or cause.message}
