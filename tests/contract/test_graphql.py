import graphql
import pytest

from bot.github.client import NAMES, document, repeated
from tests.contract import published
from tests.fake_github.api.gql import cost
from tests.fake_github.api.gql.endpoint import SDL


def errors_in(text):
    rules = [*graphql.specified_rules, graphql.NoDeprecatedCustomRule]
    return [error.message for error in graphql.validate(published.graphql_schema(), graphql.parse(text), rules)]


@pytest.mark.parametrize("name", NAMES)
def test_our_documents_are_valid_on_github_and_use_nothing_deprecated(name):
    assert errors_in(document(name)) == []


@pytest.mark.parametrize("name", NAMES)
def test_our_documents_keep_within_the_limits_on_pages_and_nodes(name):
    parsed = graphql.parse(document(name))
    points, _ = cost.measure(parsed, graphql.get_operation_ast(parsed), {"ids": ["id"] * 100, "count": 100})
    assert points <= 50


@pytest.mark.parametrize("name", [name for name in NAMES if "$each" in document(name)])
def test_our_batches_are_valid_too(name):
    assert "$each11" in repeated(name, 12)
    assert errors_in(repeated(name, 12)) == []


@pytest.mark.parametrize("text", ["{ viewer { nickname } }", '{ node(id: "") { ... on PullRequest { databaseId } } }'])
def test_a_wrong_or_deprecated_field_would_be_noticed(text):
    assert errors_in(text)


def facts(type):
    """Everything that a type offers, as comparable lines."""
    yield f"{type.name} is a {type.__class__.__name__}"
    yield from (f"{type.name} implements {interface}" for interface in getattr(type, "interfaces", ()))
    yield from (f"{type.name}.{value}" for value in getattr(type, "values", ()))
    for name, field in getattr(type, "fields", {}).items():
        yield f"{type.name}.{name}: {field.type}"
        yield from (f"{type.name}.{name}({key}: {each.type})" for key, each in getattr(field, "args", {}).items())


def demands(type, fields):
    """What a caller must supply."""
    for name, field in getattr(type, "fields", {}).items():
        if graphql.is_input_object_type(type) and graphql.is_required_input_field(field):
            yield f"{type.name}.{name}"
        elif name in fields:
            arguments = getattr(field, "args", {}).items()
            yield from (f"{type.name}.{name}({key})" for key, each in arguments if graphql.is_required_argument(each))


def test_the_fakes_schema_is_a_subset_of_githubs():
    official = published.graphql_schema().type_map
    for name, ours in graphql.build_schema(SDL.read_text()).type_map.items():
        fields = getattr(ours, "fields", {})
        assert set(facts(ours)) <= set(facts(official[name]))
        assert set(demands(ours, fields)) == set(demands(official[name], fields))
