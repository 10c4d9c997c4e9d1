import pytest

from thinkpersona.gguf.convert import convert


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    from tests import tiny

    folder = tmp_path_factory.mktemp("tiny")
    tiny.decoder(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_gguf(tiny_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("gguf") / "tiny.gguf"
    convert(str(tiny_folder), path, "F16")
    return path
