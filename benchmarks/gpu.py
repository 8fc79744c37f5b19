"""The engine on one CUDA card in bf16, beside the stock encoder's fastest runners.

Tokenising and Python bound one process before the card does, so each contestant also runs as one process
for each core, as Triton's instances do. Every process scores all the texts.
"""

import sys
from random import Random

import torch

from benchmarks.corpora import rows
from benchmarks.peers.peer import CORES, Peer
from benchmarks.race import race
from benchmarks.scoring import in_windows

CONTESTANTS = ("tamis", "transformers_sorted", "sentence_transformers")
BATCHES = [128, 512]
TUNED_ON, TIMED_ON = 4_000, 8_000


def tuned(peer, trial, texts):
    """Its title at its best batch size, and a contestant for `race`."""
    _, batch = min((peer.seconds_for_each(trial, batch), batch) for batch in BATCHES)
    total = len(peer.processes) * TIMED_ON
    return f"{peer.title}, batch {batch}", lambda _: total / peer.seconds_for_each(texts, batch)


def main():
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a CUDA device")
    fields = [[Peer(name, "bfloat16", count, "cuda") for name in CONTESTANTS] for count in (len(CORES), 1)]
    stream = Random(0).sample([row["text"] for row in rows("stream/*")], TUNED_ON + TIMED_ON)
    whole = stream[:TUNED_ON], stream[TUNED_ON:]
    cut = tuple(map(in_windows, whole))
    peers = [peer for field in fields for peer in field]
    for peer in peers:
        # All have loaded before any is timed.
        peer.seconds_for_each(stream[: max(BATCHES)], min(BATCHES))
    for ours, *theirs in fields:
        contestants = dict([tuned(ours, *whole), *(tuned(peer, *cut) for peer in theirs)])
        race(f"Comments a second on {torch.cuda.get_device_name()} and {len(CORES)} cores", contestants, 3)
    for peer in peers:
        peer.close()


if __name__ == "__main__":
    main()
