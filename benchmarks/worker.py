"""The worker on real Kafka and Redis. Arguments choose among own_work, latency, second_worker, threads."""

import asyncio
import itertools
import os
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import current_process
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from kafka import OffsetSpec, TopicPartition
from redis import Redis

from benchmarks.peers.peer import CORES, Peer
from benchmarks.race import comments, race, spread
from tests.servers.process import Child, wait_until
from tests.servers.sandbox import Sandbox
from tests.stream.rig import Worker, record, servers

PARTITIONS = 6
ROUNDS = 3
FREE_ENGINE = "benchmarks.free_engine"


class Cost(NamedTuple):
    rate: float
    cpu_ms: float
    redis_cpu_ms: float


class Bench(NamedTuple):
    kafka: object
    redis: object
    folder: Path

    @contextmanager
    def sandbox(self):
        with Sandbox(self.kafka, self.redis, self.folder) as sandbox:
            sandbox.pipeline("comments", PARTITIONS)
            with Redis.from_url(self.redis.url) as redis:
                redis.flushall()
            yield sandbox

    def work_off(self, sandbox, backlog, start):
        """The cost of a backlog from its first tenth on, which leaves out start-up."""
        sandbox.produce(sandbox.topic("comments"), backlog)
        pids = [child.pid for child in start()]

        def sample(least):
            done = wait_until(lambda: (count := published(sandbox)) >= least and count, "labels", 900)
            return done, time.perf_counter(), sum(map(cpu_seconds, pids)), cpu_seconds(self.redis.pid)

        first, last = sample(len(backlog) // 10), sample(len(backlog) * 9 // 10)
        done, seconds, cpu, redis_cpu = (after - before for before, after in zip(first, last, strict=True))
        return Cost(done / seconds, 1000 * cpu / done, 1000 * redis_cpu / done)

    def cost(self, backlog, workers=1, cores=CORES, **options):
        """Also the peak megabytes of a worker, and those that Redis holds at the end."""
        with self.sandbox() as sandbox, ExitStack() as stack, Redis.from_url(self.redis.url) as redis:
            running = []

            def start():
                running.extend(stack.enter_context(Worker(sandbox, **options)) for _ in range(workers))
                return [pin(worker.ready(), cores) for worker in running]

            cost = self.work_off(sandbox, backlog, start)
            return cost, running[0].megabytes("VmHWM"), redis.info("memory")["used_memory"] / 2**20


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def pin(process, cores):
    for thread in Path(f"/proc/{process.pid}/task").iterdir():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), cores)
    return process


def published(sandbox):
    ends = {
        TopicPartition(sandbox.topic("labels"), number): OffsetSpec.LATEST for number in range(PARTITIONS)
    }
    return sum(end.offset for end in sandbox.admin.list_partition_offsets(ends).values())


def backlog_of(count, thread_size=100):
    texts = zip(range(count), itertools.cycle(comments(5_000)))
    return [record(number, text, thread_id=number // thread_size) for number, text in texts]


def own_work(bench):
    backlog, costs = backlog_of(30_000), {"ours": [], "faust": []}

    def ours(_):
        costs["ours"].append(bench.cost(backlog, program=FREE_ENGINE)[0])
        return costs["ours"][-1].rate

    def faust(_):
        with bench.sandbox() as sandbox, ExitStack() as stack:

            def start():
                topics = sandbox.topic("comments"), sandbox.topic("labels")
                command = [sys.executable, "-m", "benchmarks.peers.plain_faust", bench.kafka.address, *topics]
                child = Child(
                    command, bench.folder / "faust.log", os.environ | {"APP_DATADIR": str(bench.folder)}
                )
                stack.callback(child.kill)
                return [child]

            costs["faust"].append(bench.work_off(sandbox, backlog, start))
            return costs["faust"][-1].rate

    contestants = {"tamis worker, with an engine that costs nothing": ours, "Faust take and send": faust}
    race("Comments a second, the worker's own work", contestants, ROUNDS)
    for name, runs in zip(contestants, costs.values(), strict=True):
        print(
            f"  CPU ms for each comment, {name}: {spread([run.cpu_ms for run in runs], '.3f')}, "
            f"and in Redis {median(run.redis_cpu_ms for run in runs):.3f}"
        )


async def delays(sandbox, records, rate):
    """Milliseconds from when each record was due to be sent until a subscriber has its label."""
    kafka = sandbox.kafka_settings.aiokafka()
    async with (
        AIOKafkaProducer(**kafka) as producer,
        AIOKafkaConsumer(sandbox.topic("labels"), **kafka) as subscriber,
        asyncio.TaskGroup() as tasks,
    ):
        await subscriber.seek_to_end()
        start = time.perf_counter()
        due = {b"comment:" + key: start + number / rate for number, (key, _) in enumerate(records)}

        async def send():
            for (key, value), moment in zip(records, list(due.values()), strict=True):
                await asyncio.sleep(moment - time.perf_counter())
                await producer.send(sandbox.topic("comments"), value, key)

        tasks.create_task(send())
        return [-1000 * (due[(await subscriber.getone()).key] - time.perf_counter()) for _ in records]


def latency(bench):
    """First with everything on all cores. Then with half of them for the worker, or the peer, alone."""
    latency_on(bench, CORES, "shared with the servers and the clients")
    if len(CORES) > 1:
        own, rest = CORES[: len(CORES) // 2], CORES[len(CORES) // 2 :]
        others = [each for each in (bench.kafka, bench.redis, current_process()) if hasattr(each, "pid")]
        with ExitStack() as stack:
            for process in others:
                stack.callback(pin, pin(process, rest), CORES)
            latency_on(bench, own, "of its own")


def latency_on(bench, cores, whose):
    env = {"TAMIS_THREADS": str(len(cores))}
    cost, megabytes, _ = bench.cost(backlog_of(4_000 * len(cores)), cores=cores, env=env)
    print(
        f"\nOne worker on {len(cores)} cores {whose}: {cost.rate:.0f} comments a second, {megabytes:.0f} MB"
    )
    peers = [Peer("usual_stack", precision, on=cores) for precision in ("float32", "bfloat16")]
    for peer in peers:
        peer.seconds(comments(2), 1)
    ours, theirs = [], []
    for turn in range(ROUNDS):
        with bench.sandbox() as sandbox, Worker(sandbox, env=env).ready() as worker:
            pin(worker, cores)
            ours.append(asyncio.run(delays(sandbox, backlog_of(round(10 * cost.rate)), cost.rate / 2)))
        texts = comments(30, skip=30 * turn)
        theirs.append(
            min(sum(peer.seconds([text], 1) for text in texts) for peer in peers) * 1000 / len(texts)
        )
    for peer in peers:
        peer.close()
    worst = [quantiles(run, n=100)[-1] for run in ours]
    print(f"Milliseconds from record to label at half that load: median (least to most) of {ROUNDS} rounds")
    print(f"  50th percentile {spread(list(map(median, ours)), '.0f')}, 99th {spread(worst, '.0f')}")
    print(f"  one comment through the usual stack, mean: {spread(theirs, '.0f')}")
    shares = [a / b for a, b in zip(worst, theirs, strict=True)]
    print(f"  the 99th percentile is {spread(shares, '.2f')} of that")


def second_worker(bench):
    backlog = backlog_of(8_000)
    one, two = zip(
        *([bench.cost(backlog, workers)[0] for workers in (1, 2)] for _ in range(ROUNDS)), strict=True
    )
    print(f"\nWorkers with one core each: median (least to most) of {ROUNDS} rounds")
    for name, runs in (("one", one), ("two", two)):
        rates, cpu = [run.rate for run in runs], [run.cpu_ms for run in runs]
        print(f"  {name}: {spread(rates, '.0f')} comments a second, {spread(cpu, '.2f')} CPU ms for each")
    print(f"  change: {spread([b.cpu_ms / a.cpu_ms - 1 for a, b in zip(one, two, strict=True)], '+.1%')}")


def threads(bench):
    print("\nThe worker's own work on 20,000 comments, by the size of their threads")
    for size in (10, 100, 1_000, 10_000):
        cost, megabytes, redis_megabytes = bench.cost(backlog_of(20_000, size), program=FREE_ENGINE)
        print(
            f"  {size:>6,}: CPU ms for each {cost.cpu_ms:.3f}, and in Redis {cost.redis_cpu_ms:.3f}; "
            f"worker {megabytes:.0f} MB, Redis {redis_megabytes:.0f} MB"
        )


def main(names=()):
    with servers(appendfsync="everysec") as parts:
        for part in (own_work, latency, second_worker, threads):
            if part.__name__ in names or not names:
                part(Bench(*parts))


if __name__ == "__main__":
    main(sys.argv[1:])
