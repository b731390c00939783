"""Reads the hand-written flows, exports and mixins, without executing them."""

import ast
import copy
import re
from collections.abc import Iterator
from pathlib import Path

import attrs

from codegen.arguments import Argument
from codegen.classes import Class
from codegen.problems import Problems, SpecError


@attrs.frozen
class Import:
    """`from module import name as alias`, or without a `module`, `import name as alias`."""

    module: str | None
    name: str
    alias: str | None = None
    is_lazy: bool = False
    is_for_type_checking: bool = False


@attrs.frozen(kw_only=True)
class Signature:
    """A flow's signature as code, without `session` and `**options`."""

    type_parameters: list[str]
    sync_parameters: str
    async_parameters: str
    has_keywords: bool
    returns: str


@attrs.frozen(kw_only=True)
class Flow:
    name: str
    module: str
    location: str
    # The overloads, then the implementation.
    signatures: list[Signature]
    positional_names: list[str]
    keyword_names: list[str]
    # The parameters that may be a URL with a password.
    path_names: list[str]
    accepts_options: bool
    is_iterator: bool
    docstring: str
    # By the name that the signatures use.
    imports: dict[str, Import]

    def document_options(self, options: list[Argument]) -> str:
        """Return the docstring, with the render options added to its `Args` section."""
        if not (options and self.accepts_options):
            return self.docstring
        lines = "".join(f"\n    {option.name}: {option.documentation}" for option in options)
        if section := re.search(r"\nArgs:(\n +\S.*)+", self.docstring):
            return self.docstring[: section.end()] + lines + self.docstring[section.end() :]
        return f"{self.docstring}\n\nArgs:{lines}"


@attrs.frozen
class _Module:
    name: str
    tree: ast.Module

    def get_location(self, node: ast.stmt) -> str:
        return f"{self.name.replace('.', '/')}.py:{node.lineno}"

    def list_imports(self) -> dict[str, Import]:
        """For each top-level name, return the import that binds it in another module."""
        imports = {}
        for top in self.tree.body:
            is_guarded = isinstance(top, ast.If) and "TYPE_CHECKING" in ast.unparse(top.test)
            for node in top.body if isinstance(top, ast.If) else [top]:
                match node:
                    case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                        for alias in aliases:
                            imports[alias.asname or alias.name.partition(".")[0]] = Import(
                                module=getattr(node, "module", None),
                                name=alias.name,
                                alias=alias.asname,
                                is_lazy=bool(node.is_lazy),
                                is_for_type_checking=is_guarded,
                            )
                    case (
                        ast.ClassDef(name=name)
                        | ast.TypeAlias(name=ast.Name(id=name))
                        | ast.AnnAssign(target=ast.Name(id=name))
                        | ast.Assign(targets=[ast.Name(id=name)])
                    ):
                        imports[name] = Import(self.name, name, is_for_type_checking=is_guarded)
        return imports


class HandWrittenCode:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.exports = self._read_module("pagr._public").list_imports()
        self.flows = [
            _read_flow(self._read_module(entry.module or ""), name)
            for name, entry in self._read_module("pagr._methods").list_imports().items()
        ]
        modules = [
            self._read_module(f"pagr.{package}.{path.stem}")
            for package in ("_mixins", "_results")
            for path in sorted((root / "pagr" / package).glob("*.py"))
        ]
        self._classes = {
            f"{module.name}.{node.name}": (module, node)
            for module in modules
            for node in module.tree.body
            if isinstance(node, ast.ClassDef)
        }

    def list_reserved_option_names(self) -> set[str]:
        flows = [flow for flow in self.flows if flow.accepts_options]
        return {name for flow in flows for name in flow.positional_names + flow.keyword_names}

    def check_class(self, cls: Class, problems: Problems) -> None:
        """A model must have the fields that its mixin declares, and none that shadows a method.

        mypy detects neither: it trusts the declarations, and lets a field override a property.
        """
        if cls.mixin and cls.mixin not in self._classes:
            problems.add(cls.location, f"x-mixin names {cls.mixin}, which is not in pagr/_mixins")
            return
        subclasses = [k for k, (_, node) in self._classes.items() if cls.name in _list_bases(node)]
        fields = {field.name: field for field in cls.fields}
        for key in filter(None, [cls.mixin, *subclasses]):
            members = list(self._iter_members(key))
            defined = {name for name, is_declaration, _ in members if not is_declaration}
            for name, is_declaration, location in members:
                if is_declaration and name not in {*fields, *defined, "response", "_response"}:
                    problems.add(
                        cls.location, f"{cls.name} has no field {name}, which {location} needs"
                    )
                elif not is_declaration and name in fields:
                    message = (
                        f"{name} collides with {location}. Give the field an x-name in the overlay."
                    )
                    problems.add(fields[name].schema.location, message)

    def _read_module(self, name: str) -> _Module:
        path = self._root / name.replace(".", "/")
        path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        return _Module(name, ast.parse(path.read_bytes()))

    def _iter_members(self, key: str) -> Iterator[tuple[str, bool, str]]:
        """Yield each member's name, whether it is under `TYPE_CHECKING`, and its location."""
        module, node = self._classes[key]
        for statement in node.body:
            is_declaration = isinstance(statement, ast.If)
            for member in statement.body if isinstance(statement, ast.If) else [statement]:
                if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef):
                    yield member.name, is_declaration, module.get_location(member)
                elif isinstance(member, ast.AnnAssign):
                    yield ast.unparse(member.target), is_declaration, module.get_location(member)
        imports = module.list_imports()
        for base in _list_bases(node):
            if base in imports and (parent := f"{imports[base].module}.{base}") in self._classes:
                yield from self._iter_members(parent)


def _read_flow(module: _Module, name: str) -> Flow:
    functions = [n for n in module.tree.body if isinstance(n, ast.FunctionDef) and n.name == name]
    if not functions:
        raise SpecError(f"pagr/_methods.py lists {name}, which {module.name} does not define")
    function, signatures, used_names = functions[-1], [], set()
    for each in functions:
        if not isinstance(each.returns, ast.Subscript):
            raise SpecError(
                f"{module.get_location(each)}: a flow must return Flow[...] or Stream[...]"
            )
        parameters = copy.deepcopy(each.args)
        parameters.args, parameters.kwarg = parameters.args[1:], None
        for part in (*each.type_params, parameters, each.returns.slice):
            used_names |= {node.id for node in ast.walk(part) if isinstance(node, ast.Name)}
        is_iterator = ast.unparse(each.returns.value).endswith("Stream")
        signature = Signature(
            type_parameters=list(map(ast.unparse, each.type_params)),
            async_parameters=ast.unparse(parameters),
            sync_parameters=ast.unparse(_AsyncIterableRemover().visit(parameters)),
            has_keywords=bool(parameters.kwonlyargs),
            returns=ast.unparse(each.returns.slice),
        )
        signatures.append(signature)
    positional, keywords = function.args.args[1:], function.args.kwonlyargs
    return Flow(
        name=name,
        module=module.name,
        location=module.get_location(function),
        signatures=signatures,
        positional_names=[parameter.arg for parameter in positional],
        keyword_names=[parameter.arg for parameter in keywords],
        path_names=[p.arg for p in positional + keywords if "StrPath" in ast.unparse(p)],
        accepts_options=function.args.kwarg is not None,
        is_iterator=is_iterator,
        docstring=ast.get_docstring(function) or "",
        imports={key: value for key, value in module.list_imports().items() if key in used_names},
    )


class _AsyncIterableRemover(ast.NodeTransformer):
    """Removes `AsyncIterable[...]` from unions, because only the async client can read one."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        for member, other in [(node.left, node.right), (node.right, node.left)]:
            match member:
                case ast.Subscript(ast.Name("AsyncIterable")):
                    return other
        return node


def _list_bases(node: ast.ClassDef) -> list[str]:
    return [ast.unparse(b.value if isinstance(b, ast.Subscript) else b) for b in node.bases]
