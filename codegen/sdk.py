"""Joins the API's description with the hand-written code, and renders the templates."""

import builtins
import re
from pathlib import Path

import attrs
import jinja2

from codegen import text, type_specs
from codegen.api import Api
from codegen.arguments import ANY_SCALAR
from codegen.hand_written import Flow, HandWrittenCode, Import
from codegen.methods import Method, iter_methods
from codegen.spec import Node
from codegen.type_specs import UPLOAD

# Everything under these paths is generated.
GENERATED_PATHS = [
    "pagr/__init__.py",
    "pagr/_client.py",
    "pagr/_generated",
    "pagr_async/__init__.py",
    "pagr_async/_client.py",
]
# A program that only renders never loads these. Each is resolved before its method sends anything.
_LAZY_MODULES = (
    "pagr._pay_once",
    "pagr._operations.downloads",
    "pagr._operations.jobs",
    "pagr._operations.webhooks",
    "pagr._storage",
)
_TEMPLATE_NAMES = """
    Any AsyncIterator Call Callable Decimal Final FilterBuilder Iterable Iterator ListSpec Literal
    Mapping NotRequired PagrApiClient RawResponse RenderOptions Route Self TypedDict UUID Unset
    Upload WebhookPayload
"""
_TEMPLATES = Path(__file__).parent / "templates"

ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_TEMPLATES),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
ENVIRONMENT.globals["ANY_SCALAR"] = ANY_SCALAR
ENVIRONMENT.filters.update(
    docstring=text.format_docstring,
    identifier=text.to_identifier,
    literal=ascii,
    union=type_specs.join_alternatives,
    add_snake_case=type_specs.add_snake_case,
)
ENVIRONMENT.tests["lazy"] = lambda module: str(module).startswith(_LAZY_MODULES)


class Sdk:
    """The context of the templates. Raises a `SpecError` with every problem that it finds."""

    def __init__(self, document: Node, hand_written: HandWrittenCode) -> None:
        self.api = Api(document, hand_written.list_reserved_option_names())
        self._problems = self.api.spec.problems
        self.flows = hand_written.flows
        self.options = [option.argument for option in self.api.options]
        self.methods = self._list_methods()
        self.exports = self._list_exports(hand_written.exports)
        for cls in self.api.classes:
            hand_written.check_class(cls, self._problems)
        self._problems.raise_if_any()

    def render_files(self) -> dict[str, str]:
        """Return the unformatted code, by path."""

        def render_template(template: str, **context: object) -> str:
            template = f"{template}.py.jinja"
            return ENVIRONMENT.get_template(template).render(sdk=self, api=self.api, **context)

        modules = ("constants", "enums", "filters", "models", "parameters", "webhooks", "wire")
        files = {f"pagr/_generated/{name}.py": render_template(name) for name in modules}
        files["pagr/_generated/__init__.py"] = render_template("generated_init")
        files["pagr/_generated/api/__init__.py"] = render_template("api_init")
        for operation in self.api.operations:
            path = f"pagr/_generated/api/{operation.name}.py"
            files[path] = render_template("endpoint_module", operation=operation)
        for package, is_async in [("pagr", False), ("pagr_async", True)]:
            files[f"{package}/__init__.py"] = render_template("package_init", is_async=is_async)
            files[f"{package}/_client.py"] = render_template("client", is_async=is_async)
        return files

    def list_signature_imports(self) -> list[Import]:
        """Return what the signatures of the flows need, besides the exports."""
        imports = [item for flow in self.flows for item in flow.imports.items()]
        # The last import of a name wins, and a real one must win over one for type checking.
        imports.sort(key=lambda item: (not item[1].is_for_type_checking, not item[1].is_lazy))
        return [value for name, value in dict(imports).items() if name not in self.exports]

    def list_wire_only_classes(self) -> set[str]:
        """Return the models that only flows build or unwrap, and that no user handles."""
        types = [*self.api.payloads.values(), *(option.type for option in self.options)]
        types += [field.type for cls in self.api.models for field in cls.fields]
        for operation in self.api.operations:
            types += filter(None, operation.error_types.values())
            if operation.has_methods:
                types += [*operation.iter_response_types(), *(a.type for a in operation.signature)]
        used = self.api.registry.find_class_names(types)
        used.update(name for flow in self.flows for name in flow.imports)
        return {cls.name for cls in self.api.models} - used

    def _list_methods(self) -> list[Flow | Method]:
        methods: dict[str, Flow | Method] = {flow.name: flow for flow in self.flows}
        client_template = (_TEMPLATES / "client.py.jinja").read_text(encoding="utf-8")
        names = ["close", "aclose", *re.findall(r"def (\w+)\(", client_template)]
        owners = dict.fromkeys(names, "codegen/templates/client.py.jinja")
        owners |= {flow.name: flow.location for flow in self.flows}
        for operation in self.api.operations:
            for method in iter_methods(operation):
                if method.name in owners:
                    self._problems.add(
                        operation.endpoint.location,
                        f"the method {method.name} collides with that of {owners[method.name]}. "
                        "Change the operationId, or set x-hand-written if that code implements it.",
                    )
                methods[method.name], owners[method.name] = method, operation.route
        return [method for _, method in sorted(methods.items())]

    def _list_exports(self, hand_written: dict[str, Import]) -> dict[str, Import]:
        api = self.api
        modules = {"DEFAULT_BASE_URL": "pagr._generated.api"}
        owners = dict.fromkeys([*hand_written, *modules], "pagr/_public.py")
        owners |= {
            name: flow.location
            for flow in self.flows
            for name, entry in flow.imports.items()
            if not (entry.module or "").startswith("pagr._generated")
        }
        owners |= {cls.mixin_name: cls.mixin for cls in api.classes}
        owners |= dict.fromkeys(_TEMPLATE_NAMES.split(), "codegen/templates")
        owners |= dict.fromkeys(dir(builtins), "Python's builtins")
        classes = [(c.name, "enums" if c.members else "models", c.location) for c in api.classes]
        for name, module, location in classes + [(n, "parameters", "/paths") for n in api.filters]:
            if name in owners:
                message = f"the class name {name} is also a name in {owners[name]}. "
                self._problems.add(location, message + "Give it an x-name in the overlay.")
            modules[name], owners[name] = f"pagr._generated.{module}", "the spec"
        # Only an API that needs these exports them.
        if any(field.may_be_unset for cls in api.models for field in cls.fields):
            modules |= dict.fromkeys(["UNSET", "Unset"], "pagr._serialization.model")
        if any(a.item_type == UPLOAD for operation in api.operations for a in operation.arguments):
            modules["Upload"] = "pagr._serialization.bodies"
        exports = {name: Import(module, name) for name, module in modules.items()}
        exports |= {name: attrs.evolve(e, is_lazy=False) for name, e in hand_written.items()}
        return dict(sorted(exports.items()))
