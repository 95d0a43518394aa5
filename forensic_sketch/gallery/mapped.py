"""A long list whose items are made when they are asked for.

A million objects would take a gigabyte, and the garbage collector would stop every thread while it went over them.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, overload

T = TypeVar("T")
R = TypeVar("R")


class Mapped(Sequence[R]):
    def __init__(self, function: Callable[[T], R], items: Sequence[T]) -> None:
        self._function: Callable[[Any], R] = function
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[R]:
        return (self._function(item) for item in self._items)

    @overload
    def __getitem__(self, place: int) -> R: ...

    @overload
    def __getitem__(self, place: slice) -> list[R]: ...

    def __getitem__(self, place: int | slice) -> R | list[R]:
        if isinstance(place, slice):
            return list(map(self._function, self._items[place]))
        return self._function(self._items[place])
