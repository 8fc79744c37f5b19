"""The public contracts: the item that comes in and the label that goes out."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

MAX_TEXT_CHARACTERS = 200_000
MAX_ID_CHARACTERS = 512
MAX_TITLE_CHARACTERS = 2_000
# A version is the record's position times this, plus the steps of review taken since.
REVIEW_STEPS = 1_000

Kind = Literal["comment", "article"]
Status = Literal["in_review", "final", "retracted"]
Review = Literal["waiting", "done", "expired", "over_budget"]
Reason = Literal["low_confidence", "too_short", "unsupported_language"]
Fold = Literal["invisible", "look_alike"]

CLASSES: dict[str, tuple[str, ...]] = {
    "authorship": ("human", "machine"),
    "emotion": ("anger", "disgust", "fear", "joy", "sadness", "surprise", "neutral"),
    "sentiment": ("negative", "neutral", "positive"),
    "toxicity": ("non_toxic", "toxic"),
}


def fingerprint(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(), digest_size=16).hexdigest()


def version_at(position: int) -> int:
    """The version of the model's label for the record at this zero-based offset or row."""
    return (position + 1) * REVIEW_STEPS


def _spell_whole_number(value: object) -> object:
    # Data frames turn whole numbers into floats, which are exact only below 2**53.
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return str(value) if type(value) is int else value


Identifier = Annotated[
    str,
    Field(min_length=1, max_length=MAX_ID_CHARACTERS),
    BeforeValidator(_spell_whole_number, json_schema_input_type=str | int),
]


class Item(BaseModel):
    """A comment or an article. Other fields are ignored."""

    model_config = ConfigDict(frozen=True)

    id: Identifier
    text: str = Field(min_length=1, max_length=MAX_TEXT_CHARACTERS)
    kind: Kind = Field("comment", description="The pipeline's kind when absent.")
    thread_id: Identifier | None = None
    author_id: Identifier | None = None
    title: str | None = Field(None, max_length=MAX_TITLE_CHARACTERS, coerce_numbers_to_str=True)
    timestamp: datetime | None = Field(None, description="ISO 8601, or Unix seconds or milliseconds.")

    @field_validator("text")
    @classmethod
    def _is_not_blank(cls, text: str) -> str:
        if text.isspace():
            raise ValueError("is blank")
        return text

    @field_validator("kind", mode="before")
    @classmethod
    def _in_any_case(cls, kind: object) -> object:
        return kind.strip().lower() if isinstance(kind, str) else kind

    @field_validator("timestamp", mode="wrap")
    @classmethod
    def _is_optional(cls, value: object, parse: Any) -> Any:
        # No label depends on the date, so its spelling must not keep an item from being checked.
        try:
            return parse(value)
        except ValueError:
            return None

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"


# A label's parts are dataclasses, which are several times cheaper to make. Reading a label still checks them.
@dataclass(slots=True)
class TaskResult:
    label: Annotated[str | None, Field(description="Null where the task abstained.")]
    confidence: Annotated[
        float, Field(description="The score of the label or, without one, the highest score.")
    ]
    scores: dict[str, float]
    abstained: bool
    reason: Annotated[Reason | None, Field(description="Why the task abstained.")]
    review: Annotated[Review | None, Field(description="Null for the model's own answer.")]


@dataclass(slots=True)
class Lexical:
    """A figure that is undefined for so short a text is null."""

    words: int
    types: int
    ttr: float | None
    cttr: float | None
    mattr: float | None
    mtld: float | None


@dataclass(slots=True)
class ThreadFigures:
    """Over the thread's first 100 comments, as far as they had arrived."""

    comments: int
    cttr: float | None


@dataclass(slots=True)
class Reading:
    """How the model read the text."""

    windows: int
    share: Annotated[float, Field(description="The share of the normalised text that was scored.")]
    folded: Annotated[list[Fold], Field(description="Disguises that were undone before scoring.")]


class Label(BaseModel):
    """Of an item's labels the one with the highest version is current, the later on a tie."""

    schema_version: Literal[1] = 1
    label_id: str = Field(description="The same for every repeat of this label.")
    id: str
    kind: Kind
    thread_id: str | None = None
    version: int
    revision: str | None = Field(description="A hash of the text that was judged; null once retracted.")
    status: Status
    language: str | None = Field(None, description="Null for a text without letters.")
    tasks: dict[str, TaskResult]
    lexical: Lexical | None = None
    thread: ThreadFigures | None = None
    read: Reading | None = None
    model: str
    policy: str
    text: str | None = Field(None, description="Null unless the pipeline sets `include_text`.")

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"

    def as_json(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self)

    def revised(self, version: int, tasks: dict[str, TaskResult]) -> Self:
        """This label after a step of review."""
        return self.model_copy(
            update={
                "label_id": label_id(self.key, version, self.revision, self.model, self.policy),
                "version": version,
                "status": status_of(tasks),
                "tasks": tasks,
            }
        )


def label_id(key: str, version: int, revision: str | None, model: str, policy: str) -> str:
    return fingerprint(key, str(version), revision or "", model, policy)


def status_of(tasks: dict[str, TaskResult]) -> Status:
    return "in_review" if any(task.review == "waiting" for task in tasks.values()) else "final"
