import asyncio
import random
from dataclasses import asdict

import pytest
from redis import RedisError

from tamis.core.threads import MemoryThreads
from tamis.state.threads import RedisThreads
from tests.review.items import labelled
from tests.servers.redis import RedisServer
from tests.stream.rig import unique_word


def comment(item_id, text, thread="t", **fields):
    return labelled(str(item_id), text=text, fields={"thread_id": thread, **fields})


@pytest.fixture
def threads(redis, redis_prefix):
    return RedisThreads(redis, redis_prefix, lifetime_seconds=600)


def figures_in(threads, labelled):
    thread = threads.count(labelled.item, labelled.prepared.words)
    return thread and thread.figures


@pytest.mark.parametrize("seed", range(3))
async def test_figures_are_those_of_a_file(threads, seed):
    chance, in_memory = random.Random(seed), MemoryThreads()
    for _ in range(25):
        batch = [
            comment(
                chance.choice([chance.randrange(200), unique_word(chance.randrange(9))]),
                "! "
                + " ".join(map(unique_word, chance.choices(range(4000), k=chance.choice([0, 3, 9, 30])))),
                chance.choice(["a", "a", "a", "counts:a", "é", None]),
                kind=chance.choice(["comment"] * 9 + ["article"]),
            )
            for _ in range(chance.randrange(60))
        ]
        await threads.count(batch)
        assert [one.label.thread for one in batch] == [figures_in(in_memory, one) for one in batch]
    assert in_memory.count(comment("last", "text", "a").item, []).figures.comments == 100


async def test_figures_stay_right_when_digests_spill_into_the_set(threads, redis, redis_prefix):
    spans = {1: range(8000), 2: range(4000, 20_000), 3: range(100, 21_000, 7)}
    batch = [comment(number, " ".join(map(unique_word, spans[number]))) for number in (1, 2, 3, 1, 2, 3)]
    in_memory = MemoryThreads()
    await threads.count(batch)
    assert [one.label.thread for one in batch] == [figures_in(in_memory, one) for one in batch]
    assert [await redis.ttl(key) > 0 for key in await redis.keys(f"{redis_prefix}*")] == [True] * 3
    await threads.count([comment(number, "more") for number in range(100)])
    assert len(await redis.keys(f"{redis_prefix}*")) == 1


async def test_workers_that_race_count_each_comment_once(threads):
    copies = [[comment(number, f"same {unique_word(number)}") for number in range(50)] for _ in range(4)]
    await asyncio.gather(*(threads.count([one]) for copy in copies for one in copy))
    await threads.count(copies[0])
    assert asdict(copies[0][0].label.thread) == {"comments": 50, "cttr": round(51 / 200**0.5, 4)}


async def test_keys_have_lifetimes_and_hold_no_text(threads, redis, redis_prefix):
    await threads.count([comment("some-id", "secret words")])
    keys = await redis.keys(f"{redis_prefix}*")
    assert len(keys) == 2
    for key in keys:
        assert 0 < await redis.ttl(key) <= 600
    assert b"secret" not in await redis.get(max(keys))
    await threads.count([comment(number, "more") for number in range(150)])
    assert await redis.keys(f"{redis_prefix}*") == [min(keys)]


async def test_a_redis_that_is_out_of_memory_writes_nothing(tmp_path):
    with RedisServer(tmp_path, options={"maxmemory": 1}) as server:
        async with server.settings().connect() as redis:
            with pytest.raises(RedisError):
                await RedisThreads(redis, "", 600).count([comment(1, "text")])
            assert await redis.keys() == []
