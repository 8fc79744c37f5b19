"""The engine on the CPU: beside the stock encoder's fastest runners, and through Triton."""

import asyncio
import tempfile
import time

from benchmarks.peers.peer import CORES, at_its_best
from benchmarks.race import articles, comments, race
from benchmarks.scoring import BUNDLE, finished_scores, in_windows
from tamis.engines.pool import EnginePool
from tamis.engines.settings import EngineSettings
from tests.servers.triton import TritonServer

PEERS = {
    "transformers_sorted": ["float32", "bfloat16"],
    "sentence_transformers": ["bfloat16", "int8"],
    "infinity": ["bfloat16", "int8"],
}
BATCHES = [1, 4, 16, 64]


def rate(loop, engine, texts, batch):
    started = time.perf_counter()
    loop.run(finished_scores(engine, texts, batch))
    return len(texts) / (time.perf_counter() - started)


def from_scratch(loop, texts, batch):
    """A new engine for each round, so that it remembers no word of the last."""

    def contestant(_):
        pool = EnginePool(EngineSettings(engine="onnx"))
        rate(loop, pool.get(BUNDLE), comments(64, skip=1_000), 8)
        measured = rate(loop, pool.get(BUNDLE), texts, batch)
        loop.run(pool.close())
        return measured

    return contestant


def beside_peers(loop):
    trial = comments(192, skip=1_000)
    peers = [at_its_best(name, precisions, trial, BATCHES)[0] for name, precisions in PEERS.items()]
    for kind, sample, count, our_batch in (("Comments", comments, 800, 64), ("Articles", articles, 100, 8)):
        texts = sample(count)
        pieces = in_windows(texts)
        contestants = {"Tamis": from_scratch(loop, texts, our_batch)}
        for peer in peers:
            _, batch = peer.tune(in_windows(sample(count // 4, skip=1_000)), BATCHES)
            contestants[f"{peer.title}, batch {batch}"] = lambda _, peer=peer, batch=batch, pieces=pieces: (
                count / peer.seconds(pieces, batch)  # noqa: B023
            )
        race(f"{kind} a second, the engine on {len(CORES)} cores", contestants)
    for peer in peers:
        peer.close()


def through_triton(loop):
    def warmed(pool, texts, batch):
        rate(loop, pool.get(BUNDLE), texts, batch)
        return lambda _: rate(loop, pool.get(BUNDLE), texts, batch)

    with tempfile.TemporaryDirectory() as folder, TritonServer(folder, threads=None) as server:
        settings = {"through Triton": server.settings(), "in process": EngineSettings(engine="onnx")}
        pools = {name: EnginePool(its) for name, its in settings.items()}
        for kind, texts, batch in (("Comments", comments(2_000), 64), ("Articles", articles(250), 8)):
            race(f"{kind} a second", {name: warmed(pool, texts, batch) for name, pool in pools.items()})
        for pool in pools.values():
            loop.run(pool.close())


def main():
    with asyncio.Runner() as loop:
        beside_peers(loop)
        through_triton(loop)


if __name__ == "__main__":
    main()
