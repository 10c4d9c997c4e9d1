"""The encoders' trainers, for a few steps on two invented lives."""

import json
import shutil
from pathlib import Path

import pytest

from thinkpersona.training import editor, reader, recipe

pytestmark = pytest.mark.models

LIVES = Path(__file__).parents[2] / "training-data" / "lives"


@pytest.mark.parametrize(("trainer", "name"), [(editor, "editor"), (reader, "reader-finish")])
def test_a_few_steps_lower_the_loss_on_another_narrator(tmp_path, trainer, name):
    (tmp_path / "lives").mkdir()
    for file in LIVES.glob("invented-a*"):
        shutil.copy(file, tmp_path / "lives")
    short = {"steps": 5, "accumulate": 1, "batch_tokens": 400, "validation_narrators": 1}
    chosen = recipe.load(name, validation_examples=12, learning_rate=3e-4, **short)
    figures = trainer.train(tmp_path, chosen, tmp_path / "out", lambda _: None)
    assert figures["validation_loss"] < figures["base_validation_loss"]
    assert json.loads((tmp_path / "out" / "training.json").read_text()) == figures
