"""Runs openapi-python-client's parser, which types each schema and checks each parameter.

The parser gets the normalized endpoints, because it silently drops or rejects parts of the original
ones. Each schema carries its index as its description, which leads from a result back to it.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from openapi_python_client.config import Config, ConfigFile, MetaType
from openapi_python_client.parser import GeneratorData
from openapi_python_client.parser.properties import ModelProperty

from codegen.endpoints import Endpoint
from codegen.media_types import JSON, get_body_format
from codegen.problems import Problems, SpecError
from codegen.schemas import Schema
from codegen.spec import SCHEMAS, Node
from codegen.text import collapse_whitespace

_CONFIG = Config.from_sources(
    ConfigFile(), MetaType.NONE, Path("openapi.yaml"), "utf-8", overwrite=False, output_path=None
)


class Parser:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._indexes: dict[Schema, int] = {}

    def parse_schemas(self, endpoints: list[Endpoint], classes: list[Schema]) -> dict[Schema, Any]:
        """Return the parser's property for each schema. Its warnings become problems."""
        paths: dict[str, Node] = {}
        for index, endpoint in enumerate(endpoints):
            operation = self._dump_endpoint(endpoint) | {"tags": [f"endpoint_{index}"]}
            paths.setdefault(endpoint.path, {})[endpoint.method] = operation
        components = {self._get_name(cls): self._dump_schema(cls) for cls in classes}
        document = {
            "openapi": "3.1.0",
            "info": {"title": "", "version": ""},
            "paths": paths,
            "components": {"schemas": components},
        }
        parsed = GeneratorData.from_dict(document, config=_CONFIG)
        if not isinstance(parsed, GeneratorData):
            raise SpecError(
                f"openapi.yaml cannot be parsed: {collapse_whitespace(parsed.detail):.400}"
            )

        self._add_problems("/components/schemas", parsed.errors)
        models = {model.class_info.name: model for model in parsed.models}
        pending: list[Any] = list(models.values())
        collections = {str(k): v for k, v in parsed.endpoint_collections_by_tag.items()}
        for index, endpoint in enumerate(endpoints):
            collection = collections[f"endpoint_{index}"]
            self._add_problems(endpoint.location, collection.parse_errors)
            for result in collection.endpoints:
                pending += result.list_all_parameters()
                pending += [body.prop for body in result.bodies]
                pending += [response.prop for response in result.responses]
        return self._index_properties(pending, models)

    def _index_properties(
        self, pending: list[Any], models: dict[Any, ModelProperty]
    ) -> dict[Schema, Any]:
        schemas = {str(index): schema for schema, index in self._indexes.items()}
        properties: dict[Schema, Any] = {}
        while pending:
            if (prop := pending.pop()) is None:
                continue
            schema = schemas.get(prop.description and prop.description.get_untrusted_value())
            if schema and schema not in properties:
                properties[schema] = prop
                if isinstance(prop, ModelProperty):
                    model = models[prop.class_info.name]
                    pending += [*(model.optional_properties or []), model.additional_properties]
                pending += [getattr(prop, "inner_property", None)]
                pending += getattr(prop, "inner_properties", [])
        return properties

    def _add_problems(self, location: str, errors: Iterable[Any]) -> None:
        for error in errors:
            detail = collapse_whitespace(error.detail or error.header)
            self._problems.add(location, f"openapi-python-client cannot parse it: {detail:.300}")

    def _get_name(self, schema: Schema) -> str:
        return f"Schema{self._indexes.setdefault(schema, len(self._indexes))}"

    def _dump_endpoint(self, endpoint: Endpoint) -> Node:
        parameters = [
            {key: p.node[key] for key in ("name", "in", "required") if key in p.node}
            | {"schema": self._dump_schema(p.schema)}
            for p in endpoint.parameters
        ]
        schemas = endpoint.errors | {
            status: next(filter(None, content.values()), None)
            for status, content in endpoint.responses.items()
        }
        responses = {
            status: {"description": "", "content": {JSON: {"schema": self._dump_schema(schema)}}}
            for status, schema in schemas.items()
            if schema
        }
        content = {
            get_body_format(body.media_type): {"schema": self._dump_schema(body.schema)}
            for body in endpoint.bodies
        }
        operation: Node = {"parameters": parameters, "responses": responses}
        return operation | ({"requestBody": {"content": content}} if content else {})

    def _dump_schema(self, schema: Schema) -> Node:
        if schema.target:
            return {"$ref": SCHEMAS + self._get_name(schema.target)}
        node: Node = {"title": self._get_name(schema), "description": str(self._indexes[schema])}
        if schema.members:
            return node | {"oneOf": [self._dump_schema(member) for member in schema.members]}
        if schema.properties:
            # Indexes as names: the parser rejects names whose Python spellings collide.
            fields = enumerate(schema.properties.values())
            return node | {"properties": {f"p{i}": self._dump_schema(f) for i, f in fields}}
        node |= {
            k: v for k, v in schema.keywords.items() if k in ("type", "format", "const", "enum")
        }
        if "enum" in node:
            node["x-enum-varnames"] = [f"v{index}" for index in range(len(node["enum"]))]
        if schema.item:
            key = "items" if node["type"] == "array" else "additionalProperties"
            node = {k: v for k, v in node.items() if k not in ("const", "enum")}
            node[key] = self._dump_schema(schema.item)
        return node
