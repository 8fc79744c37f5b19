"""Publishes labels and dead letters, and returns only when the broker has acknowledged them all."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self

import structlog
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, MessageSizeTooLargeError, ProducerClosed, RecordListTooLargeError
from aiokafka.partitioner import DefaultPartitioner
from aiokafka.producer.message_accumulator import BatchBuilder

from tamis.broker.dead_letters import DeadLetter, Outgoing
from tamis.broker.errors import BrokerUnavailable
from tamis.broker.settings import KafkaSettings
from tamis.core.records import Label
from tamis.logs import explain

__all__ = ["BrokerUnavailable", "Publisher"]

_BATCH_BYTES = 256 * 1024
_ABANDON_SECONDS = 1

_log = structlog.get_logger()
_partition_for = DefaultPartitioner()


class _TooLarge(BrokerUnavailable):
    """Send less at a time."""


class Publisher:
    """Connects on first use. Calls may overlap. After `BrokerUnavailable`, repeat the whole call."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._producer: AIOKafkaProducer | None = None
        self._connecting = asyncio.Lock()

    async def publish(self, topic: str, labels: Sequence[Label]) -> None:
        await self._send_or_shrink(
            topic,
            [_record_of(label) for label in labels],
            lambda index: _record_of(labels[index].model_copy(update={"text": None})),
        )

    async def dead_letter(self, topic: str, letters: Sequence[DeadLetter]) -> None:
        await self._send_or_shrink(
            topic,
            [letter.to_record() for letter in letters],
            lambda index: letters[index].without_bytes().to_record(),
        )

    async def send(self, topic: str, records: Sequence[tuple[bytes | None, bytes | None]]) -> None:
        """Send pairs of key and value as they are."""
        await self._deliver(topic, [Outgoing(key, value) for key, value in records])

    async def close(self) -> None:
        if self._producer is not None:
            await self._discard(self._producer)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send_or_shrink(
        self, topic: str, records: Sequence[Outgoing], shrunk: Callable[[int], Outgoing]
    ) -> None:
        with suppress(_TooLarge):
            return await self._deliver(topic, records)
        # Only the broker knows the topic's limit. Each refusal costs a producer, so not the shared one.
        async with Publisher(self._settings) as apart:
            for index, record in enumerate(records):
                try:
                    await apart._deliver(topic, [record])
                except _TooLarge:
                    await apart._deliver(topic, [shrunk(index)])
                    _log.warning("too large for its topic: published without its text", topic=topic)

    async def _deliver(self, topic: str, records: Sequence[Outgoing]) -> None:
        if not records:
            return
        producer = None
        try:
            async with asyncio.timeout(self._settings.kafka_timeout_seconds):
                producer = await self._connected()
                await _send_in_batches(producer, topic, records)
        except (KafkaError, OSError) as error:
            # A failed batch leaves a gap in the producer's sequence numbers, and the broker refuses the rest.
            if producer is not None:
                await self._discard(producer)
            if isinstance(error, MessageSizeTooLargeError | RecordListTooLargeError):
                raise _TooLarge(f"a record is too large for {topic}: raise its max.message.bytes") from None
            raise BrokerUnavailable(
                f"Kafka did not acknowledge a write to {topic}: {explain(error)}"
            ) from None

    async def _connected(self) -> AIOKafkaProducer:
        async with self._connecting:
            if self._producer is None:
                producer = AIOKafkaProducer(
                    **self._settings.aiokafka(),
                    client_id="tamis",
                    enable_idempotence=True,
                    max_batch_size=_BATCH_BYTES,
                    # Short enough to try another broker, and to learn the cause, before the deadline.
                    request_timeout_ms=round(self._settings.kafka_timeout_seconds * 500),
                )
                try:
                    await producer.start()
                except BaseException:
                    await _abandon(producer)
                    raise
                self._producer = producer
            return self._producer

    async def _discard(self, producer: AIOKafkaProducer) -> None:
        if self._producer is producer:
            self._producer = None
            await asyncio.shield(_abandon(producer))


def _record_of(label: Label) -> Outgoing:
    return Outgoing(label.key.encode(), label.as_json())


async def _send_in_batches(producer: AIOKafkaProducer, topic: str, records: Sequence[Outgoing]) -> None:
    """One future for each batch costs far less than `producer.send`'s one for each record."""
    partitions = sorted(await producer.partitions_for(topic))
    filling: dict[int, BatchBuilder] = {}
    batches = []
    for key, value, pairs in records:
        headers = list(pairs)
        partition = _partition_for(key, partitions, partitions)
        while (
            partition not in filling
            or filling[partition].append(timestamp=None, key=key, value=value, headers=headers) is None
        ):
            filling[partition] = producer.create_batch()
            batches.append((partition, filling[partition]))
    deliveries = []
    try:
        for partition, batch in batches:
            deliveries.append(await producer.send_batch(batch, topic, partition=partition))
        for delivery in deliveries:
            await delivery
    finally:
        # Or asyncio would log each failure after the first as never retrieved.
        asyncio.gather(*deliveries, return_exceptions=True)


async def _abandon(producer: AIOKafkaProducer) -> None:
    """Stop without flushing. `stop` alone never returns while the broker is away, and has no other form."""
    with suppress(TimeoutError, KafkaError):
        async with asyncio.timeout(_ABANDON_SECONDS):
            await producer._sender.close()
    producer._message_accumulator.fail_all(ProducerClosed())
    await producer.stop()
