"""The recipe file: what to train, on which data, and which errors to calibrate for."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, RootModel, ValidationInfo, model_validator

from tamis.core.records import CLASSES
from tamis.core.schema import Name, Section, Share, load_yaml

# For each column, shell-style patterns of which a value must match one.
Patterns = dict[str, list[str]]


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return path if info.context is None else Path(info.context / path).resolve()


RecipePath = Annotated[Path, AfterValidator(_beside_the_file)]


class Classifier(Section):
    """A Hugging Face classifier whose score for `its_class` becomes the target of the task's last class."""

    model: str
    its_class: str


class Source(Section):
    path: RecipePath
    weight: float = Field(1.0, gt=0, description="Times the square root of the number of rows.")
    only: Patterns = Field(default_factory=dict)
    skip: Patterns = Field(default_factory=dict)
    part: Literal["all", "train", "dev"] = Field("all", description="A split by thread, for unsplit files.")
    limit: int | None = Field(None, ge=1)
    presume: str | None = Field(None, description="The class of every row, whatever the file says.")
    labelled_by: Classifier | None = None
    labels: RecipePath | None = Field(None, description="Answers kept apart from the texts, by `id`.")
    fill: dict[str, Annotated[list[str], Field(min_length=1)]] = Field(
        default_factory=dict, description="What may stand in for each `{slot}` in the texts."
    )
    doubt: float = Field(0, ge=0, lt=1, description="The part of each answer to spread over all classes.")


class People(Section):
    """Human texts, of which at most `rate` may be called `machine`."""

    sources: list[Source] = Field(min_length=1)
    rate: Share = 0.01
    bands: list[int] = Field([0], description="The fewest words of each band of length.")


class Task(Section):
    train: list[Source] = Field(min_length=1)
    dev: list[Source] = Field(min_length=1, description="Fits the temperature and the n-gram model's weight.")
    traffic: list[Source] = Field([], description="Where `unsure_share` is measured; by default, `dev`.")
    people: list[People] = Field(default_factory=list)
    unsure_share: Share = 0.1
    by_length: bool = Field(False, description="Also fit how confidence grows with a text's length.")
    balance: Share = Field(0.5, description="0 keeps each source's class shares, and 1 makes them equal.")
    skip: Patterns = Field(default_factory=dict, description="Applies to every source.")


def _from_their_own_file(tasks: object, info: ValidationInfo) -> object:
    if isinstance(tasks, str):
        return load_yaml(_beside_the_file(Path(tasks), info), RootModel[dict[str, Task]]).root
    return tasks


class Stage(Section):
    tokens: int = Field(gt=0)
    tasks: dict[str, Annotated[float, Field(gt=0)]] = Field(min_length=1, description="Shares of the tokens.")
    passes: int = Field(1, ge=1, description="How often to go through those same tokens.")
    shuffle_labels: bool = Field(False, description="A control for experiments.")


def _tasks_of(stages: list[Stage]) -> set[str]:
    return {task for stage in stages for task in stage.tasks}


class Tuition(Section):
    """How a teacher learns its tasks' labels. The recipe's own stages then learn its scores instead."""

    base: str
    knows: list[str] = Field([], description="Tasks that a bundle teaches with no need to learn them first.")
    weight: float = Field(1.0, gt=0, description="In the mean with other teachers of the same task.")
    layers: int | None = Field(None, ge=1, description="Use only its first layers.")
    learning_rate: float = Field(2e-5, gt=0)
    batch_tokens: int = Field(8_192, ge=64)
    dropout: float = Field(0.1, ge=0, lt=1)
    stages: list[Stage] = Field(default_factory=list)

    @property
    def tasks(self) -> list[str]:
        return [task for task in CLASSES if task in {*self.knows, *_tasks_of(self.stages)}]

    @model_validator(mode="after")
    def _learns_or_knows(self) -> Self:
        if bool(self.stages) == bool(self.knows):
            raise ValueError("give either `stages`, in which it learns, or the tasks that it `knows`")
        if self.knows and self.layers:
            raise ValueError("layers: a teacher that is cut short must learn its tasks again, in `stages`")
        return self


def _one_or_several(teachers: object) -> object:
    if teachers is None:
        return []
    return teachers if isinstance(teachers, list) else [teachers]


class Recipe(Section):
    format_version: Literal[1] = 1
    name: Name
    base: str = Field("default", description="`default`, a bundle's folder or a Hugging Face encoder.")
    languages: list[str] = Field(["en"], min_length=1)
    teacher: Annotated[list[Tuition], BeforeValidator(_one_or_several)] = Field(default_factory=list)
    layers: int | None = Field(None, ge=1, description="Ship only the first layers, taught by the whole.")
    feed_forward: int | None = Field(None, ge=1, description="Narrow those layers to so many neurons.")
    dropout: float = Field(0, ge=0, lt=1)
    runs: int = Field(
        1, ge=1, description="From the same start with other seeds; their weights are averaged."
    )
    start_share: float = Field(0, ge=0, lt=1, description="The starting weights' share in that average.")
    ngrams: bool = True
    seed: int = 0
    learning_rate: float = Field(1.2e-4, gt=0)
    batch_tokens: int = Field(1_536, ge=64)
    window_tokens: int = Field(160, ge=8)
    comment_share: Share = Field(0.65, description="Of the authorship examples; the rest are articles.")
    stages: list[Stage] = Field(min_length=1)
    tasks: Annotated[dict[str, Task], BeforeValidator(_from_their_own_file)] = Field(min_length=1)

    def taught_with(self, task: str) -> list[str]:
        """All that the teachers of this task teach. With none, it learns from its labels."""
        taught = {other for teacher in self.teacher if task in teacher.tasks for other in teacher.tasks}
        return [other for other in self.tasks if other in taught]

    @model_validator(mode="after")
    def _tasks_are_known(self) -> Self:
        if unknown := self.tasks.keys() - CLASSES.keys():
            raise ValueError(f"tasks: {', '.join(sorted(unknown))} is not one of {', '.join(CLASSES)}")
        known = set(self.tasks)
        mismatches = {
            "stages": _tasks_of(self.stages) ^ known,
            "teacher.stages": {task for each in self.teacher for task in _tasks_of(each.stages)} - known,
            "teacher.knows": {task for each in self.teacher for task in each.knows} - known,
        }
        for field, mismatched in mismatches.items():
            if mismatched:
                raise ValueError(f"{', '.join(sorted(mismatched))} must be under both tasks and {field}")
        shuffled = _tasks_of([stage for stage in self.stages if stage.shuffle_labels])
        if taught := sorted(filter(self.taught_with, shuffled)):
            raise ValueError(f"shuffle_labels: {taught[0]} has a teacher, so shuffle them in its stages")
        return self
