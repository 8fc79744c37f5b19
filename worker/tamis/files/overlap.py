"""Works on several batches of a blocking source at once, and yields the results in order."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from contextlib import suppress
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

BATCH_ROWS = 512
BATCH_CHARACTERS = 100_000
# While one batch is prepared and another written, the engine still has work waiting.
BATCHES_AHEAD = 3


async def overlap(
    rows: Iterable[T], size: Callable[[T], int], work: Callable[[list[T]], Coroutine[None, None, R]]
) -> AsyncGenerator[R, None]:
    """A batch is whatever has arrived, up to a limit, so rows that trickle in never wait for others."""
    feed = _Feed(rows, size)
    started: asyncio.Queue[asyncio.Task[R] | None] = asyncio.Queue()
    room = asyncio.Semaphore(BATCHES_AHEAD + 1)
    unfinished: set[asyncio.Task[R]] = set()

    async def start_batches() -> None:
        try:
            while await room.acquire() and (batch := await feed.take()):
                unfinished.add(task := asyncio.create_task(work(batch)))
                started.put_nowait(task)
        finally:
            started.put_nowait(None)

    starter = asyncio.create_task(start_batches())
    try:
        while task := await started.get():
            yield await task
            unfinished.remove(task)
            room.release()
        await starter
    finally:
        feed.close()
        for pending in (starter, *unfinished):
            pending.cancel()
        await asyncio.gather(starter, *unfinished, return_exceptions=True)


class _Feed(Generic[T]):
    """Reads in a daemon thread, because nothing can interrupt a read from a silent pipe."""

    def __init__(self, rows: Iterable[T], size: Callable[[T], int]) -> None:
        self._loop = asyncio.get_running_loop()
        self._arrived = asyncio.Event()
        self._taken = threading.Condition()
        self._batch: list[T] = []
        self._characters = 0
        self._ended = False
        self._error: Exception | None = None
        threading.Thread(target=self._read, args=(rows, size), name="reader", daemon=True).start()

    async def take(self) -> list[T]:
        """Empty at the end. A reader's error is raised after the rows that came before it."""
        while True:
            with self._taken:
                if self._batch:
                    batch, self._batch, self._characters = self._batch, [], 0
                    self._taken.notify()
                    return batch
                if self._error:
                    raise self._error
                if self._ended:
                    return []
                self._arrived.clear()
            await self._arrived.wait()

    def close(self, error: Exception | None = None) -> None:
        with self._taken:
            self._ended, self._error = True, error
            self._taken.notify()
        self._wake()

    def _read(self, rows: Iterable[T], size: Callable[[T], int]) -> None:
        try:
            for row in rows:
                with self._taken:
                    self._taken.wait_for(self._has_room)
                    if self._ended:
                        return
                    self._batch.append(row)
                    self._characters += size(row)
                    if len(self._batch) == 1:
                        self._wake()
        except Exception as error:
            self.close(error)
        else:
            self.close()

    def _has_room(self) -> bool:
        return self._ended or (len(self._batch) < BATCH_ROWS and self._characters < BATCH_CHARACTERS)

    def _wake(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._arrived.set)
