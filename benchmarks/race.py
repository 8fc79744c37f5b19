"""Times several contestants in turns, so that a busy moment costs them all alike."""

import time
from random import Random
from statistics import median

from benchmarks.corpora import rows
from tamis.files.overlap import overlap

ROUNDS = 5


def comments(count, skip=0):
    """Real comments that nothing was trained or tuned on, in a seeded order."""
    people = [row for row in rows("authorship/news-comments.test") if row["label"] == "human"]
    texts = [row["text"] for row in people + rows("stream/nyt-2015-threads")]
    return Random(0).sample(texts, len(texts))[skip : skip + count]


def articles(count, skip=0):
    texts = [row["text"] for row in rows("authorship/disinfo-news.unseen")]
    return Random(0).sample(texts, len(texts))[skip : skip + count]


async def bare_engine(engine, texts):
    """Seconds and CPU seconds: the model loaded, the texts normalised and in memory, logits out."""
    started, used = time.perf_counter(), time.process_time()
    async for _ in overlap(texts, len, engine.score):
        pass
    return time.perf_counter() - started, time.process_time() - used


def race(title, contestants, rounds=ROUNDS):
    """Each contestant is a function from the round's number to its rate. The first is Tamis."""
    rates = {name: [] for name in contestants}
    for turn in range(rounds):
        for name, run in contestants.items():
            rates[name].append(run(turn))
    ours = next(iter(rates.values()))
    print(f"\n{title}: median (least to most) of {rounds} rounds")
    for name, theirs in rates.items():
        line = f"  {name:<68}{spread(theirs, '.1f'):>26}"
        if theirs is not ours:
            line += (
                f"   first is {spread([a / b for a, b in zip(ours, theirs, strict=True)], '.2f')} times this"
            )
        print(line, flush=True)


def spread(values, form):
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
