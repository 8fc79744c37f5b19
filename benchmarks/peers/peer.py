"""A peer in one or more processes, and the search for its best settings."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CORES = sorted(os.sched_getaffinity(0))
# These need older libraries than Tamis does, so each gets an environment of its own, unless
# PEER_PYTHON names an interpreter that has them.
_REQUIREMENTS = {
    "sentence_transformers": "sentence-transformers[onnx]==5.7.0",
    "infinity": "infinity-emb[torch,optimum]==0.0.78",
}


def _python(name):
    if name not in _REQUIREMENTS:
        return sys.executable
    if own := os.environ.get("PEER_PYTHON"):
        return own
    folder, uv = Path(sys.prefix) / "peers" / name, Path(sys.executable).with_name("uv")
    if not folder.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", folder, _REQUIREMENTS[name]], check=True)
    return folder / "bin" / "python"


class Peer:
    """So many processes, each on its own part of the cores."""

    def __init__(self, name, precision, processes=1, device="cpu", on=CORES):
        self.title = f"{name.replace('_', ' ')}, {precision}, {processes} process{'es' * (processes > 1)}"
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.processes = []
        env = os.environ | {"DO_NOT_TRACK": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "PEER_DEVICE": device}
        for cores in (on[index::processes] for index in range(processes)):
            command = [
                _python(name),
                "-P",
                Path(__file__).with_name("serve.py"),
                name,
                precision,
                str(len(cores)),
            ]
            self.processes.append(
                subprocess.Popen(
                    ["taskset", "--cpu-list", ",".join(map(str, cores)), *command],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._log,
                    text=True,
                    cwd=tempfile.gettempdir(),
                    env=env | {"OMP_NUM_THREADS": str(len(cores))},
                )
            )

    def seconds(self, texts, batch):
        """Each process takes an equal part of the texts."""
        count = len(self.processes)
        ordered = sorted(texts, key=len) if count > 1 else texts
        return self._time([json.dumps([ordered[index::count], batch]) for index in range(count)])

    def seconds_for_each(self, texts, batch):
        """Each process takes all the texts."""
        return self._time([json.dumps([texts, batch])] * len(self.processes))

    def _time(self, jobs):
        self._ask(jobs)
        started = time.perf_counter()
        self._ask(["go"] * len(jobs))
        return time.perf_counter() - started

    def _ask(self, lines):
        for process, line in zip(self.processes, lines, strict=True):
            print(line, file=process.stdin, flush=True)
        for process in self.processes:
            if not process.stdout.readline():
                self._log.seek(0)
                raise RuntimeError(f"{self.title} failed:\n{self._log.read()[-3000:]}")

    def tune(self, texts, batches):
        """The fewest seconds for these texts, and the batch size that gives them."""
        for batch in batches:
            self.seconds(texts[:8], batch)
        return min((self.seconds(texts, batch), batch) for batch in batches)

    def close(self):
        for process in self.processes:
            process.communicate()
        self._log.close()


def at_its_best(name, precisions, texts, batches):
    """The peer with the precision and the use of cores that suit it best, and its batch size."""
    best = None
    for precision in precisions:
        for processes in sorted({1, len(CORES)}):
            peer = Peer(name, precision, processes)
            seconds, batch = peer.tune(texts, batches)
            print(
                f"  tried {peer.title}: {len(texts) / seconds:.1f} a second, batch {batch}", file=sys.stderr
            )
            if best is None or seconds < best[0]:
                best, peer = (seconds, peer, batch), best and best[1]
            if peer:
                peer.close()
    return best[1:]
