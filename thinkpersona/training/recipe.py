"""A training run's settings, as a small TOML file."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, ValidationError

from thinkpersona.errors import InputError


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    base: str
    rank: PositiveInt
    alpha: PositiveInt
    # The backward pass stops below the lowest adapted layer, which saves its share of the time.
    top_layers: PositiveInt | None = None
    learning_rate: PositiveFloat
    epochs: PositiveInt = 1
    steps: PositiveInt | None = None
    batch_tokens: PositiveInt
    accumulate: PositiveInt = 1
    max_tokens: PositiveInt = 1024
    validation_narrators: int = 0
    seed: int = 0
    # The share of each task's examples to keep; a task that isn't named keeps them all.
    mix: dict[str, float] = {}


def load(path: Path, **overrides: object) -> Recipe:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8"))
        given = {key: value for key, value in overrides.items() if value is not None}
        return Recipe.model_validate(settings | given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{path}: {fault['loc'][0]}: {fault['msg']}. Mend the recipe.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read the recipe {path} ({error}). Give a TOML file.") from error
