"""Normalizes the spec's operations: references are resolved, and each schema is a `Schema`."""

import re

import attrs

from codegen import media_types
from codegen.flattening import Source
from codegen.media_types import BINARY, JSON, MULTIPART, get_body_format, is_json
from codegen.problems import build_error, build_pointer
from codegen.schemas import Normalizer, Schema, Usage
from codegen.spec import Node, Spec
from codegen.text import to_class_name, to_identifier, to_pascal_case, to_snake_case

# OpenAPI requires header parameters with these names to be ignored.
_CLIENT_HEADERS = ("accept", "content-type", "authorization")


@attrs.define
class Parameter:
    node: Node
    schema: Schema

    @property
    def python_name(self) -> str:
        return to_snake_case(self.node.get("x-name") or self.node["name"])


@attrs.define
class Body:
    node: Node
    media_type: str
    schema: Schema
    encoding: Node


@attrs.define
class Endpoint:
    name: str
    method: str
    path: str
    location: str
    node: Node
    parameters: list[Parameter] = attrs.Factory(list)
    # The second is a multipart alternative that can upload a file, which JSON cannot.
    bodies: list[Body] = attrs.Factory(list)
    # By status and media type. Only JSON has a schema.
    responses: dict[str, dict[str, Schema | None]] = attrs.Factory(dict)
    response_headers: Node = attrs.Factory(dict)
    # By status. None is the standard error envelope, or a body that is not JSON.
    errors: dict[str, Schema | None] = attrs.Factory(dict)
    headers_model: Schema | None = None
    outcome: Schema | None = None


def erase_parameter_names(path: str) -> str:
    return re.sub(r"\{[^{}]*\}", "{}", path)


class EndpointReader:
    def __init__(self, spec: Spec, normalizer: Normalizer) -> None:
        self._spec, self._normalizer = spec, normalizer
        self._headers_models: dict[str, Source] = {}
        self._envelopes = [reference.lstrip("#") for reference in spec.list_error_envelopes()]

    def read_endpoints(self) -> list[Endpoint]:
        problems, endpoints = self._spec.problems, dict[str, Endpoint]()
        self._check_security(self._spec.document, "")
        for path, item in self._spec.document.get("paths", {}).items():
            for key in sorted(item.keys() & {"$ref", "additionalOperations"}):
                problems.add(build_pointer("paths", path), f"`{key}` is not supported here")
        for path, method, node in self._spec.iter_operations():
            with problems.collect_error():
                endpoint = self._read_endpoint(path, method, node)
                other = endpoints.setdefault(method + erase_parameter_names(path), endpoint)
                if other is not endpoint:
                    problems.add(endpoint.location, f"it is the same route as {other.path}")
        return list(endpoints.values())

    def _read_endpoint(self, path: str, method: str, node: Node) -> Endpoint:
        location, item = build_pointer("paths", path, method), self._spec.document["paths"][path]
        if method in ("head", "options", "trace", "query"):
            raise build_error(location, f"{method.upper()} is not supported")
        if "servers" in item or "servers" in node:
            raise build_error(location, "`servers` is supported only at the root")
        self._check_security(node, location)
        route_words = re.sub(r"^(/api)?(/v\d+)?(?=/)", "", path).replace("{", "by ")
        name = to_identifier(node.get("operationId") or f"{method} {route_words}")
        endpoint = Endpoint(name=name, method=method, path=path, location=location, node=node)

        listed = map(self._spec.resolve, item.get("parameters", []) + node.get("parameters", []))
        for parameter in {(p["in"], p["name"]): p for p in listed}.values():
            if parameter["in"] != "header" or parameter["name"].lower() not in _CLIENT_HEADERS:
                with self._spec.problems.collect_error():
                    endpoint.parameters.append(self._read_parameter(endpoint, parameter))
        if "requestBody" in node:
            self._add_bodies(endpoint, self._spec.resolve(node["requestBody"]))
        if outcome := node.get("x-pdf-outcome"):
            if not isinstance(outcome, dict) or outcome.keys() != {"status", "schema"}:
                raise build_error(location, "x-pdf-outcome needs a `status` and a `schema`")
            endpoint.outcome = self._normalize_schema(endpoint, outcome["schema"], "x-pdf-outcome")
        self._add_responses(endpoint)
        if "x-headers-model" in node:
            endpoint.headers_model = self._create_headers_model(endpoint)
        return endpoint

    def _normalize_schema(
        self, endpoint: Endpoint, node: object, *keys: str, suffix: str = "", usage: Usage = ""
    ) -> Schema:
        custom_name = node.get("x-name") if isinstance(node, dict) else None
        name = to_class_name(custom_name or to_pascal_case(endpoint.name) + suffix)
        source = Source(node, endpoint.location + build_pointer(*keys), name)
        return self._normalizer.normalize_schema(source, usage)

    def _check_security(self, owner: Node, location: str) -> None:
        schemes = self._spec.document.get("components", {}).get("securitySchemes", {})

        def is_bearer(name: str) -> bool:
            scheme = self._spec.resolve(schemes.get(name, {}))
            return scheme.get("scheme", "").lower() == "bearer" or scheme.get("type") == "oauth2"

        choices = owner.get("security", [])
        if choices and not any(all(map(is_bearer, choice)) for choice in choices):
            self._spec.problems.add(location + "/security", "only a bearer token is supported")

    def _read_parameter(self, endpoint: Endpoint, node: Node) -> Parameter:
        keys = "parameters", node["name"]
        location = endpoint.location + build_pointer(*keys)
        if node["in"] not in ("path", "query", "header"):
            raise build_error(location, f"`in: {node['in']}` is not supported")
        if "schema" not in node:
            raise build_error(location, "a parameter with `content` is not supported")
        if node.get("style") in ("label", "matrix"):
            raise build_error(location, f"`style: {node['style']}` is not supported")
        suffix = to_pascal_case(node.get("x-name") or node["name"])
        schema = self._normalize_schema(
            endpoint, node["schema"], *keys, suffix=suffix, usage="Input"
        )
        keywords = schema.keywords
        is_simple = keywords.get("type") in ("string", "integer", "number", "boolean")
        is_simple &= "const" not in keywords and keywords.get("format") not in ("date", "date-time")
        if node["in"] == "header" and (schema.members or not is_simple):
            # Each header has its own syntax for dates and lists, so the caller provides the text.
            schema = Schema({"type": "string"}, location)
        return Parameter(node, schema)

    def _add_bodies(self, endpoint: Endpoint, node: Node) -> None:
        location = endpoint.location + "/requestBody"
        if endpoint.method == "get":
            raise build_error(location, "a GET with a body is not supported")
        content = media_types.get_distinct_content(self._spec, node, location)
        if not content:
            raise build_error(location, "a body needs a media type")
        for media_type, media in content.items():
            body_format = get_body_format(media_type)
            if endpoint.bodies and (body_format != MULTIPART or "x-hand-written" in endpoint.node):
                continue
            schema = self._normalize_schema(
                endpoint,
                {"type": "string"} if body_format == BINARY else media.get("schema"),
                "requestBody",
                *[media_type] * len(endpoint.bodies),
                suffix="Form" if endpoint.bodies else "Body",
                usage="Patch" if (endpoint.method, body_format) == ("patch", JSON) else "Input",
            )
            fields = schema.target.properties.values() if schema.target else []
            if not endpoint.bodies or any(is_file(field.item or field) for field in fields):
                endpoint.bodies.append(Body(node, media_type, schema, media.get("encoding", {})))

    def _add_responses(self, endpoint: Endpoint) -> None:
        responses = {
            status: self._spec.resolve(response)
            for status, response in endpoint.node.get("responses", {}).items()
            if not status.startswith("x-")
        }
        if not any(status.startswith("2") for status in responses):
            responses["2XX"] = responses.pop("default", {})
        for status, response in responses.items():
            location = endpoint.location + build_pointer("responses", status)
            content = media_types.get_distinct_content(self._spec, response, location)
            json_types = list(filter(is_json, content))
            schema = None
            if json_types:
                node, suffix = content[json_types[0]].get("schema"), f"Response{status.title()}"
                schema = self._normalize_schema(endpoint, node, "responses", status, suffix=suffix)
            if not status.startswith("2"):
                endpoint.errors[status] = schema and self._remove_envelope(schema, endpoint.outcome)
                continue
            if len(json_types) > 1:
                message = "two JSON media types with different schemas are not supported"
                raise build_error(location, message)
            endpoint.responses[status] = {k: schema if is_json(k) else None for k in content}
            endpoint.response_headers |= response.get("headers", {})

    def _remove_envelope(self, schema: Schema, outcome: Schema | None) -> Schema | None:
        """Keep the classes of an error response that hand-written code does not decode."""
        handled = [*self._envelopes, outcome and outcome.target and outcome.target.location]
        classes = [m for m in schema.members or [schema] if m.target]
        remaining = [m for m in classes if m.target and m.target.location not in handled]
        if len(remaining) > 1:
            return attrs.evolve(schema, members=remaining)
        return remaining[0] if remaining else None

    def _create_headers_model(self, endpoint: Endpoint) -> Schema:
        name, fields = endpoint.node["x-headers-model"], {}
        for key, header in endpoint.response_headers.items():
            if key.lower() != "content-disposition":
                header = self._spec.resolve(header)
                field = to_pascal_case(
                    header.get("x-name") or to_snake_case(key).removeprefix("x_pagr_")
                )
                extra = {"description": header.get("description", ""), "x-header": key}
                fields[field[:1].lower() + field[1:]] = header.get("schema", {}) | extra
        if not fields:
            raise build_error(endpoint.location, "x-headers-model needs response headers")
        node = {"description": "The response headers of a raw PDF.", "properties": fields}
        source = Source(node, endpoint.location + "/x-headers-model", to_class_name(name))
        if (source := self._headers_models.setdefault(name, source)).node != node:
            message = f"x-headers-model: another route gives {name} different headers"
            raise build_error(endpoint.location, message)
        return self._normalizer.normalize_schema(source)


def is_file(schema: Schema) -> bool:
    keywords = schema.keywords
    has_file_type = "contentMediaType" in keywords and "contentEncoding" not in keywords
    return has_file_type or keywords.get("format") == "binary"
