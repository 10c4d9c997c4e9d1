import pytest

from tests import tiny
from thinkpersona.training.recipe import Recipe


@pytest.fixture(scope="session")
def settings(tmp_path_factory):
    tiny.decoder(base := tmp_path_factory.mktemp("base"))
    return Recipe(base=str(base), rank=8, alpha=16, learning_rate=0.02, batch_tokens=70, steps=6)
