"""Keeping what was used last, within a budget of memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """The values used last that fit in `budget` bytes, but at least the last `least` of them."""

    def __init__(self, budget: int, size_of: Callable[[Value], int], least: int = 1) -> None:
        self._budget, self._size_of, self._least = budget, size_of, least
        self._values: OrderedDict[Hashable, Value] = OrderedDict()
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> Value | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if (found := self.find(key)) is not None:
            return found
        made = make()
        with self._lock:
            self._values[key] = made
            total = sum(map(self._size_of, self._values.values()))
            while total > self._budget and len(self._values) > self._least:
                total -= self._size_of(self._values.popitem(last=False)[1])
        return made
