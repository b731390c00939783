"""Describes how an operation's responses are decoded."""

from typing import Literal

import attrs

from codegen.classes import Class, TypeRegistry
from codegen.endpoints import Endpoint
from codegen.media_types import JSON, PDF, strip_parameters
from codegen.problems import build_error
from codegen.schemas import Schema
from codegen.text import to_snake_case
from codegen.type_specs import NONE, STRING, ListType, Scalar, TypeSpec, make_nullable

_HEADER_TYPES = ("str", "int", "float", "UUID")


@attrs.frozen
class ResponseBody:
    format: Literal["empty", "json", "text", "pdf", "binary"]
    type: TypeSpec
    # For text and binary bodies.
    media_type: str = ""
    may_be_empty: bool = False
    # For a PDF: the model of its headers.
    headers: Class | None = None

    @property
    def alternatives(self) -> list[str]:
        if self.headers:
            return [f"tuple[bytes, {self.headers.name}, str]"]
        return self.type.alternatives + ["None"] * self.may_be_empty


@attrs.frozen
class Decoder:
    """Decodes the responses to one `Accept` header. Each gives the operation a method."""

    # Empty for the first decoder, and like `_pdf` for the others.
    suffix: str
    accept: str
    # By status. If all statuses have the same body, the only key is "2XX".
    bodies: dict[str, ResponseBody]
    # An error status whose body may be a business outcome, and the type of that outcome.
    outcome_status: int | None = None
    outcome: TypeSpec | None = None

    @property
    def alternatives(self) -> list[str]:
        names = [name for body in self.bodies.values() for name in body.alternatives]
        return names + (self.outcome.alternatives if self.outcome else [])

    @property
    def type(self) -> TypeSpec | None:
        """The type of the result, unless it depends on the status."""
        return self.bodies["2XX"].type if self.bodies.keys() == {"2XX"} else None


def build_decoders(registry: TypeRegistry, endpoint: Endpoint) -> list[Decoder]:
    """The caller chooses between the media types of a status, and the server between statuses."""
    choices = [
        name for content in endpoint.responses.values() if len(content) > 1 for name in content
    ]
    decoders: list[Decoder] = []
    for choice in dict.fromkeys(choices or [JSON]):
        bodies, accepted = {}, []
        for status, content in endpoint.responses.items():
            if media_type := choice if choice in content else next(iter(content), None):
                accepted.append(strip_parameters(media_type))
                bodies[status] = _build_body(registry, endpoint, media_type, content[media_type])
            else:
                bodies[status] = ResponseBody("empty", NONE)
        first = next(iter(bodies.values()))
        subtype = to_snake_case(strip_parameters(choice).partition("/")[2]) or "file"
        decoder = Decoder(
            suffix=f"_{subtype}" if decoders else "",
            accept=", ".join(dict.fromkeys(accepted)) or JSON,
            bodies={"2XX": first} if all(body == first for body in bodies.values()) else bodies,
        )
        if PDF in accepted and endpoint.outcome:
            registry.get_model(endpoint.outcome)
            decoder = attrs.evolve(
                decoder,
                outcome_status=int(endpoint.node["x-pdf-outcome"]["status"]),
                outcome=registry.convert_schema(endpoint.outcome),
            )
        decoders.append(decoder)
    return decoders


def build_error_types(registry: TypeRegistry, endpoint: Endpoint) -> dict[str, TypeSpec | None]:
    """Return the type of each error status. None exempts a status from `4XX` or `default`."""
    has_range = any(schema and not status.isdigit() for status, schema in endpoint.errors.items())
    return {
        status: registry.convert_schema(schema).non_null if schema else None
        for status, schema in endpoint.errors.items()
        if schema or has_range
    }


def _build_body(
    registry: TypeRegistry, endpoint: Endpoint, media_type: str, schema: Schema | None
) -> ResponseBody:
    if schema:
        type_spec = registry.convert_schema(schema)
        type_spec = make_nullable(type_spec) if isinstance(type_spec, ListType) else type_spec
        return ResponseBody(
            "json", type_spec, may_be_empty=bool(endpoint.node.get("x-may-be-empty"))
        )
    if "html" in strip_parameters(media_type):
        message = "an HTML response is not supported: it is indistinguishable from a login page"
        raise build_error(endpoint.location, message)
    if media_type.startswith("text/"):
        return ResponseBody("text", STRING, media_type)
    if strip_parameters(media_type) != PDF:
        return ResponseBody("binary", Scalar("bytes"), media_type)
    headers = registry.get_model(endpoint.headers_model) if endpoint.headers_model else None
    for field in headers.fields if headers else []:
        if field.type.non_null.annotation not in _HEADER_TYPES:
            message = (
                f"the header {field.schema.keywords['x-header']} must be a str, number or UUID"
            )
            raise build_error(endpoint.location, message)
    return ResponseBody("pdf", Scalar("bytes"), headers=headers)
