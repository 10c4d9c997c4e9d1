"""A training run's settings, as a small TOML file."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from thinkpersona.agent.verdicts import Reasoning
from thinkpersona.errors import InputError

FOLDER = Path(__file__).with_name("recipes")


class Rapo(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    group: int = Field(default=8, ge=2)  # replies to each question
    questions: PositiveInt = 1  # a step, on each device
    reply_tokens: PositiveInt = 96
    temperature: PositiveFloat = 0.8
    kl: NonNegativeFloat = 0.04
    nats: PositiveFloat = 2.0
    amplify: NonNegativeFloat = 0.5
    attenuate: float = Field(default=0.5, ge=0, le=1)


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    base: str
    rank: PositiveInt
    alpha: PositiveInt
    # The backward pass stops below the lowest adapted layer, which saves its share of the time.
    top_layers: PositiveInt | None = None
    learning_rate: PositiveFloat
    passages: tuple[PositiveInt, ...] = (2, 2, 2, 3)
    rounds: tuple[PositiveInt, ...] = (1,)  # of labelling, whose turns are learned from
    head_rate: PositiveFloat = 1.0
    epochs: PositiveInt = 1
    steps: PositiveInt | None = None
    batch_tokens: PositiveInt = 512
    accumulate: PositiveInt = 1
    max_tokens: PositiveInt = 1024
    validation_narrators: NonNegativeInt = 0
    validation_examples: PositiveInt = 30
    reasoning: Reasoning = "plain"
    prompts: Literal["compact", "instructed"] = "compact"  # that labelled lives teach
    rehearse: NonNegativeInt = 0
    # Unless they are set, both are on with a GPU and off without.
    bf16: bool | None = None
    checkpointing: bool | None = None
    dropout: bool = False  # the base's own, for a run that meets its examples many times
    seed: int = 0
    # The share of each task's examples to keep; a task that isn't named keeps them all.
    mix: dict[str, float] = {}
    rapo: Rapo = Rapo()


def load(name: str | Path, **overrides: object) -> Recipe:
    """`name` is a file, or one of ours."""
    ours = {file.stem: file for file in sorted(FOLDER.glob("*.toml"))}
    path = ours.get(str(name), Path(name))
    if not path.is_file():
        raise InputError(f"There is no recipe {name}. Give a TOML file, or: {', '.join(ours)}.")
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8"))
        given = {key: value for key, value in overrides.items() if value is not None}
        return Recipe.model_validate(settings | given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{path}: {fault['loc'][-1]}: {fault['msg']}. Mend the recipe.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read the recipe {path} ({error}). Give a TOML file.") from error
