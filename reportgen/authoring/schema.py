"""The JSON Schema of a spec. It is as lenient as the spec's reader, or editors would mark valid specs as wrong."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from reportgen.analyses.catalogue import OPTION_MODELS
from reportgen.authoring.reference import descriptions
from reportgen.spec.analysis import Analysis
from reportgen.spec.dataset import Dataset
from reportgen.spec.fields import Options
from reportgen.spec.model import Settings


class _Lenient(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """A name may look like a number or a truth value to YAML."""
        return {"type": ["string", "number", "boolean"]}

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        """One value can stand for a list."""
        listed = super().tuple_schema(schema)
        return {"anyOf": [listed["items"], listed]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        found = super().model_schema(schema)
        model: Any = schema["cls"]
        for name, text in descriptions(model).items():
            found["properties"][name] |= {"description": text, "markdownDescription": text}
        found.pop("title", None)
        return found


def json_schema() -> dict[str, Any]:
    models: list[type[Options]] = [Settings, Dataset, *OPTION_MODELS.values()]
    found, shared = models_json_schema(
        [(each, "validation") for each in models], ref_template="#/definitions/{model}", schema_generator=_Lenient
    )
    definitions, references = shared["$defs"], {model: reference for (model, _), reference in found.items()}
    top = definitions.pop(references[Settings]["$ref"].rpartition("/")[2])
    kinds = {"enum": list(OPTION_MODELS), "enumDescriptions": [model.__doc__ or "" for model in OPTION_MODELS.values()]}
    top["properties"]["datasets"]["additionalProperties"] = {
        "anyOf": [{"type": ["string", "null"]}, references[Dataset]]
    }
    top["properties"]["analyses"]["additionalProperties"] = {
        "type": ["object", "null"],
        "properties": {"type": kinds | {"description": descriptions(Analysis)["type"]}},
        "allOf": [
            {
                "if": {"type": "object", "required": ["type"], "properties": {"type": {"const": kind}}},
                "then": references[model],
            }
            for kind, model in OPTION_MODELS.items()
        ],
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "reportgen spec",
        **top,
        "definitions": definitions,
    }
