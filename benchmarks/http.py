"""`POST /v1/label` with 32 clients, beside the bare engine. Clients and server share the same cores."""

import asyncio
import time

import uvloop

from benchmarks.race import bare_engine, comments, race
from benchmarks.serving import Client, served, tokens
from tamis.core.bundle import Bundle
from tamis.core.normalise import normalise
from tamis.core.shipped import DEFAULT_MODEL
from tamis.engines.cores import usable_cores
from tamis.engines.pool import EnginePool

CLIENTS = 32
TEXTS = 3_000


async def through_http(port, token, texts):
    remaining = iter(texts)

    async def ask():
        async with Client(port, token) as client:
            for text in remaining:
                await client.post("/v1/label", {"text": text})

    await asyncio.gather(*(ask() for _ in range(CLIENTS)))


def main():
    texts, cores = comments(TEXTS), usable_cores()
    normalised = [normalise(text).text for text in texts]
    engine = EnginePool().get(Bundle.open(DEFAULT_MODEL))

    def rate(work):
        started = time.perf_counter()
        uvloop.run(work)
        return TEXTS / (time.perf_counter() - started)

    with served(cores) as (sandbox, _, _, port):
        [token] = asyncio.run(tokens(sandbox, 1))
        asyncio.run(through_http(port, token, texts[:200]))
        race(
            f"Comments a second on {cores} cores",
            {
                f"POST /v1/label, {CLIENTS} clients": lambda _: rate(through_http(port, token, texts)),
                "the bare engine, on normalised texts": lambda _: rate(bare_engine(engine, normalised)),
            },
        )


if __name__ == "__main__":
    main()
