"""The typed description of an API: everything that the templates take from the spec."""

from collections.abc import Collection, Iterable

from codegen import paging, webhooks
from codegen.classes import Class, TypeRegistry
from codegen.endpoints import EndpointReader
from codegen.operations import build_operations
from codegen.options import build_render_options
from codegen.parser import Parser
from codegen.schemas import Normalizer
from codegen.spec import Node, Spec, iter_nodes
from codegen.text import name_constants


class Api:
    """Collects its problems in `spec.problems`, which the caller raises."""

    def __init__(self, document: Node, reserved_option_names: Collection[str] = ()) -> None:
        self.spec = spec = Spec(document)
        normalizer = Normalizer(spec)
        endpoints = EndpointReader(spec, normalizer).read_endpoints()
        payloads = webhooks.read_payloads(spec, normalizer)
        paged = [endpoint.location for endpoint in endpoints if paging.mark_page(endpoint)]
        properties = Parser(spec.problems).parse_schemas(endpoints, normalizer.finalize_classes())

        self.registry = registry = TypeRegistry(spec, properties)
        self.operations = build_operations(registry, endpoints, paged)
        self.payloads = {
            event: registry.convert_schema(s).non_null for event, s in payloads.items()
        }
        self.webhook_headers = webhooks.list_headers(spec)
        self.options = build_render_options(registry, self.operations, reserved_option_names)
        self.sent_classes = registry.find_class_names(
            argument.type for operation in self.operations for argument in operation.arguments
        )
        response_types = [
            t for operation in self.operations for t in operation.iter_response_types()
        ]
        self.received_classes = registry.find_class_names(
            [*response_types, *self.payloads.values()]
        )
        self.classes: list[Class] = [cls for _, cls in sorted(registry.classes.items())]
        self.models = [cls for cls in self.classes if not cls.members]
        self.enums = [cls for cls in self.classes if cls.members]
        self.base_url = self._get_base_url()
        self.filters = self._merge_filters()

    @property
    def path_prefix(self) -> str:
        """The first path segment, if all routes share it."""
        segments = {operation.endpoint.path.split("/")[1] for operation in self.operations}
        return f"/{segments.pop()}" if len(segments) == 1 else ""

    def list_constants(self) -> dict[str, dict[str, str]]:
        """Return the wire names for hand-written code, by class and constant name."""
        spec = self.spec
        envelope = spec.find_components([{"$ref": r} for r in spec.list_error_envelopes()])
        error_fields = {
            name: spec.resolve(field)
            for reference in sorted(envelope)
            for _, node in iter_nodes(spec.get_node(reference))
            for name, field in node.get("properties", {}).items()
            if isinstance(field, dict)
        }
        code = error_fields.get("code", {})
        rows = [row for table in self.filters.values() for row in table.values()]
        groups: dict[str, Iterable[str]] = {
            "ErrorField": error_fields,
            "ErrorCode": code.get("enum") or code.get("examples", []),
            "SortDirection": paging.SORT_DIRECTIONS,
            "FilterOperator": [operator for row in rows for operator in row],
        }
        for operation in self.operations:
            if operation.list_spec and operation.list_spec.sort_fields:
                groups.setdefault(
                    f"{operation.record_name}SortField", operation.list_spec.sort_fields
                )
        constants = {name: name_constants(list(values)) for name, values in groups.items()}
        return {"WebhookHeader": self.webhook_headers} | constants

    def _get_base_url(self) -> str:
        url = str((self.spec.document.get("servers") or [{}])[0].get("url"))
        if not url.startswith(("https://", "http://")) or "{" in url:
            message = f"the first server is the default base_url, and must be absolute, got {url}"
            self.spec.problems.add("/servers", message)
        return url.rstrip("/")

    def _merge_filters(self) -> dict[str, dict[str, list[str]]]:
        """Lists of the same records share a filter type. Each validates against its own table."""
        tables: dict[str, dict[str, list[str]]] = {}
        for operation in self.operations:
            for filters in filter(None, (argument.filters for argument in operation.arguments)):
                for field, operators in filters.operators.items():
                    row = tables.setdefault(filters.type_name, {}).setdefault(field, [])
                    row += [operator for operator in operators if operator not in row]
        return dict(sorted(tables.items()))
