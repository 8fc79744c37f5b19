"""Gathers concurrent calls into batches for the engine."""

import asyncio
from collections import deque

from tamis.core.decode import BadRecord
from tamis.core.labeller import Labeller
from tamis.core.records import Item, Label
from tamis.server.faults import busy

MOST_WAITING = 2_000
MOST_WAITING_CHARACTERS = 5_000_000
_BATCH_ITEMS = 12
_BATCH_CHARACTERS = 32_000
# While one batch is in the engine, the next is prepared and the last is answered.
_BATCHES_AT_ONCE = 3
# Below the version of every label from the stream.
_VERSION = 0


class Batcher:
    """No call waits for company: a batch is whatever has gathered while the engine was busy."""

    def __init__(self, labeller: Labeller) -> None:
        self._labeller = labeller
        self._waiting: deque[tuple[Item, asyncio.Future[Label]]] = deque()
        self._characters = 0
        self._runners: set[asyncio.Task[None]] = set()

    async def label(self, item: Item) -> Label:
        if len(self._waiting) >= MOST_WAITING or self._characters >= MOST_WAITING_CHARACTERS:
            raise busy("Too many texts are waiting for the model.")
        answer: asyncio.Future[Label] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, answer))
        self._characters += len(item.text)
        if len(self._runners) < _BATCHES_AT_ONCE:
            self._runners.add(asyncio.create_task(self._drain()))
        return await answer

    async def _drain(self) -> None:
        try:
            while batch := self._take():
                await self._answer(batch)
        finally:
            # Not in a callback, which would come too late for a call that arrives in between.
            self._runners.discard(asyncio.current_task())

    def _take(self) -> list[tuple[Item, asyncio.Future[Label]]]:
        batch: list[tuple[Item, asyncio.Future[Label]]] = []
        before = self._characters
        while self._waiting and len(batch) < _BATCH_ITEMS and before - self._characters < _BATCH_CHARACTERS:
            batch.append(self._waiting.popleft())
            self._characters -= len(batch[-1][0].text)
        return batch

    async def _answer(self, batch: list[tuple[Item, asyncio.Future[Label]]]) -> None:
        outcomes: list[Label | Exception]
        try:
            labelled = await self._labeller.label([item for item, _ in batch], [_VERSION] * len(batch))
            outcomes = [each if isinstance(each, BadRecord) else each.label for each in labelled]
        except Exception as error:
            outcomes = [error] * len(batch)
        for (_, answer), outcome in zip(batch, outcomes, strict=True):
            if answer.cancelled():
                continue
            if isinstance(outcome, Exception):
                answer.set_exception(outcome)
            else:
                answer.set_result(outcome)
