import errno
import hashlib

import huggingface_hub
import pytest

from thinkpersona import RunError
from thinkpersona.gguf import cache, convert


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("THINKPERSONA_CACHE", str(tmp_path / "cache"))


def test_a_model_is_converted_once(tiny_folder, monkeypatch):
    path = cache.prepared(str(tiny_folder))
    monkeypatch.setattr(convert, "convert", None)
    assert cache.prepared(str(tiny_folder)) == path


def test_a_flipped_bit_is_caught_and_deleting_the_file_mends_it(tiny_folder):
    path = cache.prepared(str(tiny_folder))
    sound = path.read_bytes()
    path.write_bytes(sound[:-100] + bytes([sound[-100] ^ 1]) + sound[-99:])
    with pytest.raises(RunError, match=r"damaged\. Delete it"):
        cache.prepared(str(tiny_folder))
    path.unlink()
    assert cache.prepared(str(tiny_folder)).read_bytes() == sound


@pytest.mark.parametrize("size", [0, 4, 9])
def test_a_digest_is_of_the_whole_file(write, monkeypatch, size):
    monkeypatch.setattr(cache, "_CHUNK", 4)
    data = bytes(range(size))
    assert cache.digest(write(data)) == hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [(TimeoutError(), "Check the network"), (OSError(errno.ENOSPC, "full"), "Free some space")],
)
def test_a_failed_download_names_its_remedy_and_leaves_no_model(monkeypatch, failure, remedy):
    def fail(*args, **kwargs):
        raise failure

    monkeypatch.setattr(huggingface_hub, "snapshot_download", fail)
    with pytest.raises(RunError, match=remedy):
        cache.prepared("owner/model")
    assert not list(cache.folder().glob("*.gguf"))
