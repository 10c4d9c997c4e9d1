import pytest
from huggingface_hub import constants

from tests.gguf.local_hub import serving
from thinkpersona import RunError
from thinkpersona.gguf import hub

NAME, WEIGHTS, PIECE = "model.safetensors", bytes(range(250)) * 400, 10_000


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    """The server, once a download from it was stopped after three pieces."""

    def stop(_, done, __):
        if done >= 3 * PIECE:
            raise KeyboardInterrupt

    with serving({"config.json": b"{}", NAME: WEIGHTS}) as server:
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", PIECE)
        with hub.watched(stop), pytest.raises(KeyboardInterrupt):
            hub.fetch("owner/model")
        yield server


def test_a_download_goes_on_where_it_stopped_and_says_how_far_it_is(interrupted):
    told = []
    with hub.watched(lambda _, done, total: told.append(100 * done // total)):
        assert (hub.fetch("owner/model") / NAME).read_bytes() == WEIGHTS
    hub.fetch("owner/model")
    assert interrupted.sent == [("config.json", 0), (NAME, 0), (NAME, 3 * PIECE)]
    assert told == list(range(30, 101, 10))


def test_a_damaged_part_is_thrown_away(interrupted, tmp_path):
    (partial,) = tmp_path.rglob("*.partial")
    partial.write_bytes(bytes(3 * PIECE))
    with pytest.raises(RunError, match="came out damaged"):
        hub.fetch("owner/model")
    assert (hub.fetch("owner/model") / NAME).read_bytes() == WEIGHTS


def test_the_client_draws_no_bars_of_its_own(interrupted, capfd):
    hub.fetch("owner/model")
    assert "%|" not in capfd.readouterr().err
