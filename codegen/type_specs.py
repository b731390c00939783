"""Typed descriptions of Python types. templates/types.jinja renders the code that decodes each."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import attrs

from codegen.text import to_snake_case


@attrs.frozen
class TypeSpec:
    kind: ClassVar[str]

    @property
    def alternatives(self) -> list[str]:
        """The members of the annotation's union."""
        raise NotImplementedError

    @property
    def annotation(self) -> str:
        return join_alternatives(self.alternatives)

    @property
    def children(self) -> list[TypeSpec]:
        return []

    @property
    def needs_conversion(self) -> bool:
        """False if msgspec's value is already the user's value."""
        return True

    @property
    def non_null(self) -> TypeSpec:
        return self

    def iter_types(self) -> Iterator[TypeSpec]:
        """Yield this type and the types nested in it, without entering the fields of a model."""
        yield self
        for child in self.children:
            yield from child.iter_types()


@attrs.frozen
class Scalar(TypeSpec):
    kind = "scalar"
    name: str
    # For a number: the wire may have it as a string. For a Decimal: the wire always does.
    is_text: bool = False

    @property
    def alternatives(self) -> list[str]:
        return [self.name]

    @property
    def needs_conversion(self) -> bool:
        return self.is_text or self.name in ("dt.datetime", "Decimal")


ANY, NONE, STRING, UPLOAD = Scalar("Any"), Scalar("None"), Scalar("str"), Scalar("Upload")


@attrs.frozen
class LiteralType(TypeSpec):
    kind = "literal"
    values: tuple[str | int, ...]

    @property
    def alternatives(self) -> list[str]:
        return [f"Literal[{', '.join(map(ascii, self.values))}]"]

    @property
    def needs_conversion(self) -> bool:
        return False


@attrs.frozen
class EnumType(TypeSpec):
    kind = "enum"
    name: str
    values: tuple[str | int, ...] = attrs.field(repr=False)

    @property
    def alternatives(self) -> list[str]:
        return [self.name]


@attrs.frozen
class ModelType(TypeSpec):
    kind = "model"
    name: str
    # For a model that never fails to decode: a value for each required field.
    fallbacks: dict[str, object] | None = None

    @property
    def alternatives(self) -> list[str]:
        return [self.name]


@attrs.frozen
class _Container(TypeSpec):
    item: TypeSpec

    @property
    def children(self) -> list[TypeSpec]:
        return [self.item]

    @property
    def needs_conversion(self) -> bool:
        return self.item.needs_conversion


class ListType(_Container):
    kind = "list"

    @property
    def alternatives(self) -> list[str]:
        return [f"list[{self.item.annotation}]"]


class MapType(_Container):
    kind = "map"

    @property
    def alternatives(self) -> list[str]:
        return [f"dict[str, {self.item.annotation}]"]


@attrs.frozen
class JsonText(TypeSpec):
    """A string that holds a JSON object."""

    kind = "json_text"

    @property
    def alternatives(self) -> list[str]:
        return ["dict[str, object]"]


@attrs.frozen
class Nullable(TypeSpec):
    """Null decodes to None, except that it decodes to an empty list where an array is expected."""

    kind = "nullable"
    inner: TypeSpec

    @property
    def alternatives(self) -> list[str]:
        return self.inner.alternatives + ([] if isinstance(self.inner, ListType) else ["None"])

    @property
    def children(self) -> list[TypeSpec]:
        return [self.inner]

    @property
    def needs_conversion(self) -> bool:
        return self.inner.needs_conversion or isinstance(self.inner, ListType)

    @property
    def non_null(self) -> TypeSpec:
        return self.inner


@attrs.frozen
class Tag:
    """The property whose value selects a member of a union."""

    name: str
    values: tuple[str | int, ...]
    is_required: bool


@attrs.frozen
class Member:
    type: TypeSpec
    tag: Tag | None = None


@attrs.frozen
class UnionType(TypeSpec):
    kind = "union"
    members: tuple[Member, ...]

    @property
    def alternatives(self) -> list[str]:
        names = [name for child in self.children for name in child.alternatives]
        # An object with an unknown tag stays a dict.
        return names + ["dict[str, Any]"] * any(member.tag for member in self.members)

    @property
    def children(self) -> list[TypeSpec]:
        return [member.type for member in self.members]

    @property
    def non_null(self) -> TypeSpec:
        return UnionType(tuple(member for member in self.members if member.type != NONE))


def make_nullable(type_spec: TypeSpec) -> TypeSpec:
    if type_spec in (ANY, NONE) or isinstance(type_spec, Nullable | JsonText):
        return type_spec
    if isinstance(type_spec, UnionType):
        members = [member for member in type_spec.members if member.type != NONE]
        return UnionType((*members, Member(NONE)))
    return Nullable(type_spec)


def join_alternatives(alternatives: Iterable[str]) -> str:
    return " | ".join(sorted(dict.fromkeys(alternatives), key=lambda name: name == "None"))


def add_snake_case(values: Iterable[str | int]) -> LiteralType:
    """Return the values, each followed by its snake case spelling, which arguments accept too."""
    pairs = [(v, to_snake_case(v) or v) if isinstance(v, str) else (v,) for v in values]
    return LiteralType(tuple(dict.fromkeys(value for pair in pairs for value in pair)))
