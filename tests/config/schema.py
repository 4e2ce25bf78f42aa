"""The JSON Schema of digest.yml, for editors. Publish it: `python -m tests.config.schema > docs/digest.schema.json`."""

import json
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from bot.config.digest_yml import Config


class _Generator(GenerateJsonSchema):
    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        listed = super().tuple_schema(schema)
        return {"anyOf": [listed, listed["items"]]}  # a single value may stand for a list

    def dataclass_schema(self, schema: core_schema.DataclassSchema) -> JsonSchemaValue:
        return super().dataclass_schema(schema) | {"additionalProperties": False}

    def get_default_value(self, schema: core_schema.WithDefaultSchema) -> Any:
        return schema["default_factory"]() if "default_factory" in schema else schema["default"]

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_text() -> str:
    schema = TypeAdapter(Config).json_schema(schema_generator=_Generator)
    return json.dumps({"$schema": _Generator.schema_dialect, **schema, "title": "digest.yml"}, indent=2)


if __name__ == "__main__":
    print(schema_text())
