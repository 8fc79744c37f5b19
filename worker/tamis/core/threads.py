"""Thread figures for a file, where no state outlives the run."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tamis.core.lexical import cttr
from tamis.core.records import Item, ThreadFigures

THREAD_COMMENTS = 100
# Sets are quick, and strings take a tenth of the memory. Only threads in recent use keep a set.
_UNPACKED_THREADS = 500


@dataclass(slots=True)
class Thread:
    ids: set[str] = field(default_factory=set)
    words: int = 0
    types: int = 0
    packed: str = ""

    @property
    def figures(self) -> ThreadFigures:
        return ThreadFigures(comments=len(self.ids), cttr=cttr(self.types, self.words))


class MemoryThreads:
    def __init__(self) -> None:
        self._threads: dict[str, Thread] = {}
        self._unpacked: OrderedDict[str, set[str]] = OrderedDict()

    def __iter__(self) -> Iterator[Thread]:
        return iter(self._threads.values())

    def count(self, item: Item, words: Sequence[str]) -> Thread | None:
        """Count a comment once, as it first arrived, and return its thread."""
        name = item.thread_id
        if item.kind != "comment" or name is None:
            return None
        if (thread := self._threads.get(name)) is None:
            thread = self._threads[name] = Thread()
        if len(thread.ids) < THREAD_COMMENTS and item.id not in thread.ids:
            types = self._types_of(name)
            types.update(words)
            thread.ids.add(item.id)
            thread.words += len(words)
            thread.types = len(types)
            if len(thread.ids) == THREAD_COMMENTS:
                del self._unpacked[name]
        return thread

    def _types_of(self, name: str) -> set[str]:
        if name in self._unpacked:
            self._unpacked.move_to_end(name)
            return self._unpacked[name]
        if len(self._unpacked) == _UNPACKED_THREADS:
            idle, types = self._unpacked.popitem(last=False)
            self._threads[idle].packed = " ".join(types)
        thread = self._threads[name]
        self._unpacked[name], thread.packed = set(thread.packed.split()), ""
        return self._unpacked[name]
