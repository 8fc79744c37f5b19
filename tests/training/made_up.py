"""Made-up texts whose class is plain from one word."""

import json
from random import Random

from tamis.core.pipeline import TaskPolicy
from tamis.core.route import Route
from tamis.engines.runtime import open_runtime

WORDS = "the council road plan tax school vote river budget bus is was will not very new old good bad".split()  # noqa: SIM905


def made_up(count, marker, seed=0):
    random = Random(f"{marker}{seed}")
    return [" ".join([marker, *random.choices(WORDS, k=21), marker]) + "." for _ in range(count)]


def write(path, texts, **columns):
    with path.open("a") as file:
        file.writelines(json.dumps({"text": text, **columns}) + "\n" for text in texts)
    return str(path)


def scores(bundle, task, texts, backend="onnx"):
    return Route.of(task, bundle, TaskPolicy()).scores(open_runtime(bundle, backend, 1).run(texts))
