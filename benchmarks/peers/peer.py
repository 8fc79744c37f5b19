"""A peer in one or more processes, and the search for its best settings."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CORES = sorted(os.sched_getaffinity(0))
# These need older libraries than Tamis does, so each gets an environment of its own.
_REQUIREMENTS = {
    "sentence_transformers": "sentence-transformers[onnx]==5.7.0",
    "infinity": "infinity-emb[torch,optimum]==0.0.78",
}


def _python(name):
    if name not in _REQUIREMENTS:
        return sys.executable
    folder, uv = Path(sys.prefix) / "peers" / name, Path(sys.executable).with_name("uv")
    if not folder.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", folder, _REQUIREMENTS[name]], check=True)
    return folder / "bin" / "python"


class Peer:
    """Either one process on all cores, or one process for each core with an equal part of the texts."""

    def __init__(self, name, precision, split, device="cpu", on=CORES):
        self.title = (
            f"{name.replace('_', ' ')}, {precision}, {'a process a core' if split else 'one process'}"
        )
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._processes = []
        env = os.environ | {"DO_NOT_TRACK": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "PEER_DEVICE": device}
        for cores in [[core] for core in on] if split else [on]:
            command = [
                _python(name),
                "-P",
                Path(__file__).with_name("serve.py"),
                name,
                precision,
                str(len(cores)),
            ]
            self._processes.append(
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
        count = len(self._processes)
        ordered = sorted(texts, key=len) if count > 1 else texts
        lines = [json.dumps([ordered[index::count], batch]) for index in range(count)]
        started = time.perf_counter()
        for process, line in zip(self._processes, lines, strict=True):
            print(line, file=process.stdin, flush=True)
        for process in self._processes:
            if not process.stdout.readline():
                self._log.seek(0)
                raise RuntimeError(f"{self.title} failed:\n{self._log.read()[-3000:]}")
        return time.perf_counter() - started

    def tune(self, texts, batches):
        """The fewest seconds for these texts, and the batch size that gives them."""
        for batch in batches:
            self.seconds(texts[:8], batch)
        return min((self.seconds(texts, batch), batch) for batch in batches)

    def close(self):
        for process in self._processes:
            process.communicate()
        self._log.close()


def at_its_best(name, precisions, texts, batches, device="cpu"):
    """The peer with the precision and the use of cores that suit it best, and its batch size."""
    best = None
    for precision in precisions:
        for split in (False, True) if device == "cpu" and len(CORES) > 1 else (False,):
            peer = Peer(name, precision, split, device)
            seconds, batch = peer.tune(texts, batches)
            print(
                f"  tried {peer.title}: {len(texts) / seconds:.1f} a second, batch {batch}", file=sys.stderr
            )
            if best is None or seconds < best[0]:
                best, peer = (seconds, peer, batch), best and best[1]
            if peer:
                peer.close()
    return best[1:]
