"""What the files that people write have in common."""

from pathlib import Path
from typing import Annotated, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tamis.errors import TamisError, describe

Share = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,200}$")]


class Section(BaseModel):
    """Rejects unknown fields, so that a typo is an error and not a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


ModelT = TypeVar("ModelT", bound=BaseModel)


def load_yaml(path: Path, schema: type[ModelT]) -> ModelT:
    """Validators find the file's folder in their context, to resolve relative paths."""
    try:
        with path.open("rb") as file:
            content = yaml.safe_load(file)
        return schema.model_validate(content, context=path.resolve().parent)
    except OSError as error:
        raise TamisError(f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise TamisError(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        raise TamisError(f"{path}: {describe(error)}") from None
