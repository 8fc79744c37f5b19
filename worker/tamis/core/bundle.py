"""A model bundle: a folder of weights with a manifest, `bundle.json`. It never holds a pickle."""

import hashlib
import operator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, JsonValue, ValidationError

from tamis.core.schema import Name, Section
from tamis.core.thresholds import Bands
from tamis.errors import TamisError, describe

MANIFEST = "bundle.json"


class Head(Section):
    """One task's classes and calibration: scores are softmax(logits / temperature + bias)."""

    classes: list[str] = Field(min_length=2)
    pooling: Literal["mean", "max"] = Field(
        "mean", description="Over a text's windows. `max` takes the one that leans most to the last class."
    )
    # Left out when 0, since `policy` in labels is a fingerprint of these fields.
    length_power: float = Field(
        0, ge=0, le=1, exclude_if=operator.not_, description="How far a longer text's logits are scaled up."
    )
    temperature: float = Field(1.0, gt=0)
    bias: list[float] | None = None
    thresholds: Bands
    reference: dict[str, list[float]] | None = Field(
        None, description="For each class, the calibration data's share in ten equal bins of its score."
    )


class Manifest(Section):
    format_version: Literal[1] = 1
    name: Name
    architecture: Literal["encoder", "huggingface", "lexicon-forest"] = "encoder"
    languages: list[str] = Field(min_length=1)
    heads: dict[str, Head] = Field(description="In the order of the columns of the logits.")
    window_tokens: int = Field(160, ge=8)
    max_windows: int = Field(64, ge=1)
    files: list[Name] = Field(description="Every file that the engine reads.")
    options: dict[str, JsonValue] = Field(default_factory=dict, description="Particular to the architecture.")


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            manifest = Manifest.model_validate_json((path / MANIFEST).read_bytes())
        except OSError as error:
            raise TamisError(f"{path} is not a model bundle: {MANIFEST}: {error.strerror}") from None
        except ValidationError as error:
            raise TamisError(f"{path / MANIFEST}: {describe(error)}") from None
        if missing := [name for name in manifest.files if not (path / name).is_file()]:
            raise TamisError(f"the model bundle {path} lacks {', '.join(missing)}")
        return cls(path, manifest)

    def save(self) -> None:
        (self.path / MANIFEST).write_text(self.manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")

    @cached_property
    def digest(self) -> str:
        """Names all that decides the logits. Calibration is applied later, and so is left out."""
        layout = self.manifest.model_dump_json(
            exclude={
                "name": True,
                "languages": True,
                "heads": {"__all__": set(Head.model_fields) - {"classes"}},
            }
        )
        digest = hashlib.sha256(layout.encode())
        for name in self.manifest.files:
            with (self.path / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    @property
    def title(self) -> str:
        return f"{self.manifest.name}@{self.digest}"

    @cached_property
    def columns(self) -> dict[str, slice]:
        return columns_of(self.manifest.heads)


def columns_of(heads: dict[str, Head]) -> dict[str, slice]:
    """Where each task's logits are in the engine's output."""
    columns, start = {}, 0
    for task, head in heads.items():
        columns[task] = slice(start, start + len(head.classes))
        start += len(head.classes)
    return columns
