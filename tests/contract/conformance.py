"""Compares recorded calls and webhooks with GitHub's OpenAPI descriptions. Each function yields what is wrong."""

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from tests.contract import published

# Any endpoint can answer these, so the description seldom lists them.
GENERAL_STATUSES = {301, 307, 401, 403, 404, 429}


def require_none(problems):
    found = sorted(set(problems))
    assert not found, "\n".join(found)


def request_problems(call):
    description = published.rest_description()
    if not (operation := _operation(call)):
        yield f"{call}: GitHub has no such endpoint"
        return
    parameters = [_resolve(description, each) for each in operation.get("parameters", ())]
    known = {each["name"]: each for each in parameters if each["in"] == "query"}
    for name, text in call.query.items():
        if name not in known:
            yield f"{call}: unknown parameter {name}"
        else:
            schema = known[name]["schema"]
            value = int(text) if schema.get("type") == "integer" and text.isdecimal() else text
            yield from _mismatches(description, schema, value, f"{call} ?{name}")
    body = operation.get("requestBody")
    if call.body is None and body and body.get("required"):
        yield f"{call}: needs a body"
    elif call.body and not body:
        yield f"{call}: takes no body"
    elif call.body:
        yield from _mismatches(description, body["content"]["application/json"]["schema"], call.body, f"{call} body")


def answer_problems(call):
    description = published.rest_description()
    response = (_operation(call) or {"responses": {}})["responses"].get(str(call.status))
    if response is None and call.status not in GENERAL_STATUSES:
        yield f"{call}: GitHub does not document this status"
    elif response and (content := _resolve(description, response).get("content")):
        yield from _mismatches(description, content["application/json"]["schema"], call.answer, f"{call} answer")


def payload_problems(delivery):
    description = published.webhook_description()
    webhook = description["webhooks"][delivery.name.replace(".", "-").replace("_", "-")]["post"]
    schema = webhook["requestBody"]["content"]["application/json"]["schema"]
    yield from _mismatches(description, schema, delivery.payload, delivery.name)


def _operation(call):
    return published.rest_description()["paths"].get(call.route, {}).get(call.method.lower())


def _resolve(description, node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = description["components"][kind][name]
    return node


def _mismatches(description, schema, value, where):
    validator = Draft202012Validator(schema | {"components": description["components"]})
    for error in validator.iter_errors(value):
        error = best_match([error])
        yield f"{where} {error.json_path}: {error.message[-200:]}"
    yield from (f"{where} {path}: GitHub has no such field" for path in _invented(description, [schema], value, "$"))


def _invented(description, schemas, value, path):
    """The schemas allow extra fields; but code that relied on one that the fake made up would fail on GitHub."""
    schemas = [variant for schema in schemas for variant in _variants(description, schema)]
    if isinstance(value, list):
        for item in value:
            yield from _invented(description, [each["items"] for each in schemas if "items" in each], item, f"{path}[]")
    closed = any(each.get("properties") for each in schemas) and not any(
        each.get("additionalProperties") for each in schemas
    )
    if isinstance(value, dict) and closed:
        for key, item in value.items():
            described = [each["properties"][key] for each in schemas if key in each.get("properties", ())]
            yield from _invented(description, described, item, f"{path}.{key}") if described else [f"{path}.{key}"]


def _variants(description, schema):
    yield (schema := _resolve(description, schema))
    for keyword in ("allOf", "anyOf", "oneOf"):
        for part in schema.get(keyword, ()):
            yield from _variants(description, part)
