"""The engine on one CUDA card in bf16, beside the stock encoder's fastest runners.

Tokenising and Python may bound one process before the card does, so each contestant also runs as several
processes on the card, as Triton's instances do. Every process scores all the texts.
"""

import sys
from random import Random

import torch

from benchmarks.corpora import rows
from benchmarks.peers.peer import CORES, Peer
from benchmarks.race import articles, race
from benchmarks.scoring import in_windows

CONTESTANTS = ("tamis", "transformers_sorted", "sentence_transformers")
PROCESSES = sorted({1, max(1, len(CORES) // 4), max(1, len(CORES) // 2), len(CORES)})
BATCHES = [256, 1_024]


class Entry:
    """One contestant in so many processes."""

    def __init__(self, name, processes):
        self._prepare = list if name == "tamis" else in_windows
        self.peer = Peer(name, "bfloat16", processes, "cuda")

    def tuned(self, texts):
        """Its rate at its best batch size, its title, and a contestant for `race`."""
        given, total = self._prepare(texts), len(self.peer.processes) * len(texts)
        self.peer.seconds_for_each(given[: max(BATCHES)], max(BATCHES))
        seconds, batch = min((self.peer.seconds_for_each(given, batch), batch) for batch in BATCHES)
        title = f"{self.peer.title}, batch {batch}"
        print(f"  tried {title}: {total / seconds:.0f} a second", file=sys.stderr)
        return total / seconds, title, lambda _: total / self.peer.seconds_for_each(given, batch)


def alone_and_at_its_best(name, texts):
    entries = [Entry(name, processes) for processes in PROCESSES]
    for entry in entries:
        entry.peer.seconds_for_each(texts[:8], 8)  # all have loaded before any is timed
    best = max(entries, key=lambda entry: entry.tuned(texts)[0])
    for entry in entries[1:]:
        if entry is not best:
            entry.peer.close()
    return entries[0], best


def main():
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a CUDA device")
    stream = Random(0).sample([row["text"] for row in rows("stream/*")], 20_000)
    entries = [alone_and_at_its_best(name, stream[:6_000]) for name in CONTESTANTS]
    hardware = f"{torch.cuda.get_device_name()} and {len(CORES)} cores"
    for kind, texts in (("Comments", stream[6_000:]), ("Articles", articles(1_200))):
        for how, rivals in zip(("in one process", "at its best"), zip(*entries, strict=True), strict=True):
            contestants = dict(entry.tuned(texts)[1:] for entry in rivals)
            race(f"{kind} a second on {hardware}, each {how}", contestants, rounds=3)
    for entry in {entry for own in entries for entry in own}:
        entry.peer.close()


if __name__ == "__main__":
    main()
