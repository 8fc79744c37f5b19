"""`make bench` runs every CPU benchmark, and `make bench ARGS="label engine"` those named."""

import os
import platform
import subprocess
import sys

NAMES = ["label", "engine", "worker", "http", "review", "replay"]
ONLY_BY_NAME = ["gpu"]

if unknown := set(sys.argv[1:]) - {*NAMES, *ONLY_BY_NAME}:
    sys.exit(f"{', '.join(sorted(unknown))} is not one of {', '.join(NAMES + ONLY_BY_NAME)}")
print(f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}")
failed = []
for name in sys.argv[1:] or NAMES:
    print(f"\n== {name} ==", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
