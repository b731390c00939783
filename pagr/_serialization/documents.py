"""Accepts documents in the forms that callers have them, and encodes each as a JSON object."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, Protocol

import msgspec

from pagr._errors import PagrValueError
from pagr._serialization import encoder, json_text, parameters
from pagr._serialization.adapters import registry, tables
from pagr._serialization.limits import MAX_DOCUMENT_BYTES
from pagr._serialization.validation import EncodedDocuments, InvalidValueError


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


# Not attrs.AttrsInstance, which pyright matches with any object.
class _AttrsObject(Protocol):
    __attrs_attrs__: ClassVar[Any]


class _PydanticModel(Protocol):
    def model_dump(self, *, by_alias: bool) -> Any: ...


class _NamedFields(Protocol):
    def _asdict(self) -> Mapping[str, Any]: ...


type Document = (
    Mapping[Any, Any]
    | str
    | bytes
    | _Dataclass
    | _AttrsObject
    | _PydanticModel
    | msgspec.Struct
    | _NamedFields
)
"""A mapping, JSON text or bytes, or an object with named fields, such as a dataclass."""

type Rows[RowT: Document] = Iterable[RowT] | tables.Table[RowT]
"""An iterable of documents, or a DataFrame or an Arrow table, whose rows are dicts."""

type Documents = Iterable[Document] | tables.Table[Document]
"""An iterable of documents, a pandas or polars DataFrame, or an Arrow table."""

_TEXT_TYPES = (str, bytes, bytearray)


def encode_document(name: str, document: object) -> bytes:
    """Return the JSON of one document. JSON text is validated and sent as is, with every digit."""
    if isinstance(document, _TEXT_TYPES):
        encoded = json_text.to_utf8(name, document)
        if len(encoded) <= MAX_DOCUMENT_BYTES:
            json_text.validate_json(name, encoded)
    else:
        encoded = encoder.encode_json(name, document)
    if len(encoded) > MAX_DOCUMENT_BYTES:
        raise PagrValueError(f"{name} is {len(encoded):,} bytes of JSON; the API's limit is 50 MB")
    if not encoded.startswith(b"{") and not re.match(rb"\s*\{", encoded):
        raise PagrValueError(f"{name} must be one JSON object{_describe_array(document, encoded)}")
    return encoded


def _describe_array(document: object, encoded: bytes) -> str:
    if not _is_array(encoded):
        return ""
    if re.match(rb"\s*\[\s*\{", encoded):
        problem = "which is a batch. Pass its items singly, or use render_batch"
    else:
        problem = "which has no field names. Use a dict, or a cursor's row factory"
    kind = "an array" if isinstance(document, _TEXT_TYPES) else parameters.describe_value(document)
    return f", got {kind}, {problem}"


def _is_array(encoded: bytes) -> bool:
    return re.match(rb"\s*\[", encoded) is not None


def iter_documents(name: str, documents: object) -> Iterator[Any]:
    """Validate the argument now, and return a lazy iterator over it. A table's rows are dicts."""
    cls = type(documents)
    if tables.is_table_type(cls) or tables.is_batch_reader_type(cls):
        try:
            return _read_documents(name, tables.iter_rows(documents))
        except InvalidValueError as error:
            raise PagrValueError(error.format_message(name)) from None
    # One document is often iterable too, over its keys or values.
    is_one_document = isinstance(documents, _TEXT_TYPES) or registry.is_json_object(documents)
    if is_one_document or tables.is_lazy_pandas_type(cls) or not isinstance(documents, Iterable):
        raise _build_iterable_error(name, documents)
    return _read_documents(name, documents)


def _read_documents(name: str, documents: Iterable[Any]) -> Iterator[Any]:
    iterator = None
    try:
        iterator = iter(documents)  # A queryset runs its query here.
        # Not `yield from`, which would close the caller's generator when a run stops early.
        for document in iterator:  # noqa: UP028
            yield document
    except InvalidValueError as error:
        raise PagrValueError(error.format_message(name)) from None
    except Exception as error:
        if registry.is_blocked_query(error):
            raise PagrValueError(f"{name} {registry.BLOCKED_QUERY_PROBLEM}") from error
        if iterator is None and isinstance(error, TypeError):  # Some tables forbid iteration.
            raise _build_iterable_error(name, documents) from error
        raise


def _build_iterable_error(name: str, documents: object) -> PagrValueError:
    error = parameters.build_argument_error(name, "an iterable of documents", documents)
    method = tables.find_conversion_method(type(documents))
    return PagrValueError(f"{error}; pass the result of its {method}()") if method else error


def encode_batch(name: str, documents: object) -> tuple[list[Any], list[bytes]]:
    """Return the inputs of a batch, and the JSON of each."""
    inputs = list(iter_documents(name, documents))
    if not inputs:
        raise PagrValueError(f"{name} is empty; a batch needs at least one document")
    if not any(issubclass(cls, _TEXT_TYPES) for cls in set(map(type, inputs))):
        encoded = encoder.try_encode_each(inputs)
        if encoded and all(e.startswith(b"{") and len(e) <= MAX_DOCUMENT_BYTES for e in encoded):
            return inputs, encoded
    return inputs, [encode_document(f"{name}[{i}]", document) for i, document in enumerate(inputs)]


def encode_documents(name: str, data: object) -> list[bytes]:
    """Return the JSON of each document in `data`, which is one document or a batch."""
    if isinstance(data, _TEXT_TYPES):
        text = json_text.to_utf8(name, data)
        if not _is_array(text):
            return [encode_document(name, text)]
        data = json_text.split_array(name, text)
    elif registry.is_json_object(data) or not (
        isinstance(data, Iterable) or tables.is_table_type(type(data))
    ):
        return [encode_document(name, data)]
    return encode_batch(name, data)[1]


def embed_documents(encoded: Iterable[bytes]) -> list[Any]:
    """Wrap encoded documents, without copying them, so that a request model can contain them."""
    return EncodedDocuments(map(msgspec.Raw, encoded))


class _Request(msgspec.Struct):
    documents: list[msgspec.Raw]


def extract_documents(request: bytes) -> list[msgspec.Raw]:
    """Return the JSON of each document in a request body, or raise `msgspec.DecodeError`."""
    return msgspec.json.decode(request, type=_Request).documents
