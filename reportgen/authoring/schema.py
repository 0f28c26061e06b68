"""The JSON Schema of a spec. It is as lenient as the spec's reader, or editors would mark valid specs as wrong."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from reportgen.analyses.catalogue import loadable_models
from reportgen.authoring.reference import descriptions
from reportgen.spec.analysis import Analysis
from reportgen.spec.dataset import Dataset
from reportgen.spec.fields import Options
from reportgen.spec.model import Settings
from reportgen.spec.scheduling import Schedule


class _Lenient(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """A name may look like a number or a truth value to YAML."""
        return {"type": ["string", "number", "boolean"]}

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        """One value can stand for a list."""
        listed = super().tuple_schema(schema)
        return {"anyOf": [listed["items"], listed]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """An empty value is the same as none, and removes that of an extended spec."""
        found = super().default_schema(schema)
        default = {"default": value} if (value := found.pop("default", None)) not in (None, "", []) else {}
        if "type" in found and "enum" not in found:
            # Under `anyOf`, an editor would mark the whole entry for a mistake deep inside it.
            types = found["type"] if isinstance(found["type"], list) else [found["type"]]
            return found | {"type": [*types, "null"]} | default
        return self.get_union_of_schemas([found, {"type": "null"}]) | default

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        found = super().model_schema(schema)
        model: Any = schema["cls"]
        for name, text in descriptions(model).items():
            found["properties"][name] |= {"description": text, "markdownDescription": text}
        found.pop("title", None)
        return found


def _by_type(schemas: dict[str, JsonSchemaValue]) -> list[JsonSchemaValue]:
    return [
        {"if": {"type": "object", "required": ["type"], "properties": {"type": {"const": kind}}}, "then": schema}
        for kind, schema in schemas.items()
    ]


def json_schema() -> dict[str, Any]:
    types = loadable_models()[0]
    models: list[type[Options]] = [Settings, Dataset, Schedule, *types.values()]
    found, shared = models_json_schema(
        [(each, "validation") for each in models], ref_template="#/definitions/{model}", schema_generator=_Lenient
    )
    definitions, references = shared["$defs"], {model: reference for (model, _), reference in found.items()}
    names = {model: reference["$ref"].rpartition("/")[2] for model, reference in references.items()}
    required = {model: {"required": definitions[name].pop("required", [])} for model, name in names.items()}

    top = definitions.pop(names[Settings])
    datasets, analyses = (top["properties"][key] for key in ("datasets", "analyses"))
    datasets["additionalProperties"] = {"anyOf": [{"type": ["string", "null"]}, references[Dataset]]}
    kinds = {"enum": list(types), "enumDescriptions": [model.__doc__ or "" for model in types.values()]}
    analyses["additionalProperties"] = {
        "type": ["object", "null"],
        "properties": {"type": kinds | {"description": descriptions(Analysis)["type"]}},
        "allOf": _by_type({kind: references[model] for kind, model in types.items()}),
    }
    whole = {"required": ["type"], "allOf": _by_type({kind: required[model] for kind, model in types.items()})}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "reportgen spec",
        **top,
        # A spec that extends another may leave what is required to that one.
        "if": {"required": ["extends"]},
        "else": {"properties": {"analyses": {"additionalProperties": whole}, "schedule": required[Schedule]}},
        "definitions": definitions,
    }
