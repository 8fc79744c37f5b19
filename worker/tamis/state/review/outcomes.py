"""Merges what review has made of an item's tasks into the model's label."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NotRequired, TypedDict

from tamis.core.records import Label, Review, TaskResult


class Outcome(TypedDict):
    status: Review
    label: NotRequired[str]


# A task can wait without a ticket only in a repeat that another model judged, after the first was closed.
_NO_TICKET = Outcome(status="over_budget")


def merge(label: Label, version: int, outcomes: Mapping[str, Outcome]) -> Label:
    tasks = {task: _merged(result, outcomes.get(task, _NO_TICKET)) for task, result in label.tasks.items()}
    unchanged = version == label.version and all(tasks[task] is label.tasks[task] for task in tasks)
    return label if unchanged else label.revised(version, tasks)


def _merged(result: TaskResult, outcome: Outcome) -> TaskResult:
    if outcome["status"] == "done":
        verdict = outcome["label"]
        return TaskResult(
            label=verdict,
            confidence=result.scores.get(verdict, 0.0),
            scores=result.scores,
            abstained=False,
            reason=None,
            review="done",
        )
    # An audit that has no verdict leaves the model's answer standing.
    if result.review == "waiting" and outcome["status"] != "waiting":
        return replace(result, review=outcome["status"])
    return result
