"""Narrows the type of `response` on models that are never nested in another."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pagr._http.response_info import ResponseInfo


class HasResponse:
    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def response(self) -> ResponseInfo:
            """The response's status, headers, request id and elapsed time."""
