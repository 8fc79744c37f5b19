"""`tamis replay` beside the bare engine, and its memory, on ten copies of the stream corpus."""

import argparse
import asyncio
import json
import resource
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.corpora import rows
from benchmarks.race import bare_engine
from tamis.core.normalise import normalise
from tamis.core.pipeline import load_pipeline
from tamis.core.plan import Plan
from tamis.engines.pool import EnginePool

LEAST_SHARE = 0.9
MOST_MEGABYTES = 1000
TURN_SECONDS = 8
PARTS = 10


def write_copies(path, comments, copies):
    with path.open("w") as file:
        for copy in range(copies):
            for row in comments:
                renamed = {name: f"{copy}-{row[name]}" for name in ("id", "thread_id")}
                print(json.dumps(row | renamed), file=file)


async def in_turns(command, texts):
    """Runs the command, and pauses it now and then for the bare engine, since a machine's speed drifts."""
    async with EnginePool() as engines:
        (bundle,) = Plan(load_pipeline("comments")).bundles.values()
        engine = engines.get(bundle)
        await engine.score(texts[:64])
        seconds, bare = 0.0, []
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as replay:
            while replay.poll() is None:
                started = time.perf_counter()
                replay.send_signal(signal.SIGCONT)
                with suppress(subprocess.TimeoutExpired):
                    replay.wait(TURN_SECONDS)
                replay.send_signal(signal.SIGSTOP)
                seconds += time.perf_counter() - started
                part = texts[len(bare) % PARTS :: PARTS]
                bare.append((len(part), *await bare_engine(engine, part)))
    if replay.returncode:
        sys.exit("tamis replay failed")
    count, bare_seconds, bare_cpu = map(sum, zip(*bare, strict=True))
    return seconds, bare_seconds / count, bare_cpu / count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=10)
    options = parser.parse_args()
    comments = rows("stream/*")
    count = len(comments) * options.copies
    with tempfile.TemporaryDirectory() as folder:
        write_copies(path := Path(folder) / "comments.jsonl", comments, options.copies)
        # The stream is all human. With gold, every figure of authorship is worked out too.
        arguments = [path, "--gold", "authorship=@human", "--chat-items", "0", "--out", f"{folder}/out"]
        command = [sys.executable, "-m", "tamis", "replay", *arguments]
        texts = [normalise(row["text"]).text for row in comments]
        seconds, bare_seconds, bare_cpu = asyncio.run(in_turns(command, texts))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, cpu, megabytes = (
        seconds / count,
        (usage.ru_utime + usage.ru_stime) / count,
        usage.ru_maxrss / 1024,
    )
    print(f"{count:,} comments; replay's start-up, figures and report are included")
    print(f"  bare engine   {1 / bare_seconds:7.0f} a second, {bare_cpu * 1000:.2f} ms of CPU each")
    print(f"  tamis replay  {1 / seconds:7.0f} a second, {cpu * 1000:.2f} ms of CPU each")
    print(f"  share of the engine's speed: {bare_seconds / seconds:.1%} (target {LEAST_SHARE:.0%} or more)")
    print(f"  by CPU time: {bare_cpu / cpu:.1%}")
    print(f"  peak memory: {megabytes:.0f} MB (target under {MOST_MEGABYTES})")


if __name__ == "__main__":
    main()
