"""Models that are also sequences: a page of a list, a batch of items, a validation's issues."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, overload

from pagr._mixins.response import HasResponse
from pagr._serialization.model import Model


class SequenceMethods[T](Sequence[T]):
    __slots__ = ()

    @abstractmethod
    def _get_items(self) -> list[T]: ...

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        return self._get_items()[index]

    def __iter__(self) -> Iterator[T]:
        return iter(self._get_items())

    def __len__(self) -> int:
        return len(self._get_items())


class PagedResult[T](SequenceMethods[T], HasResponse, Model):
    """One page of a list, and a sequence of its items."""

    __slots__ = ()

    if TYPE_CHECKING:
        items: list[T]
        total: int
        skip: int | None
        take: int | None

    def _get_items(self) -> list[T]:
        return self.items

    @property
    def has_more(self) -> bool:
        """Whether records follow this page. The `iter_*` methods fetch them all."""
        return bool(self.items) and (self.skip or 0) + len(self.items) < self.total
