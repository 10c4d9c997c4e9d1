"""llama.cpp's libraries, as other platforms and other threads meet them."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from thinkpersona import RunError
from thinkpersona.gguf import native


def test_each_symbol_is_asked_of_the_library_that_defines_it(monkeypatch):
    """Windows looks no further. The split is that of llama.cpp's own builds."""
    registry = SimpleNamespace(
        ggml_backend_dev_count=lambda: 2, ggml_backend_dev_get=lambda n: n + 1
    )
    base = SimpleNamespace(
        ggml_backend_dev_type=lambda device: device.value - 1,
        ggml_backend_dev_description=lambda device: b"A mock GPU",
    )
    monkeypatch.setattr(native, "libggml", registry)
    monkeypatch.setattr(native, "libggml_base", base)
    assert native.gpus() == ["A mock GPU"]


def test_another_threads_work_leaves_a_failures_reason_alone(write, tiny_gguf):
    with pytest.raises(RunError):
        native.Model(write("not a model", "bad.gguf"))
    reason = native.last_error()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(native.Model, tiny_gguf, n_ctx=256).result()
    assert native.last_error() == reason != "no reason given"


def test_doctor_rebuilds_for_an_unused_gpu_in_this_environment(run, monkeypatch):
    monkeypatch.setattr(native, "gpus", list)
    monkeypatch.setattr(shutil, "which", lambda name: name == "nvidia-smi")
    advice = run("doctor")[1]
    for part in (f'"{sys.executable}" -m pip install', "--no-cache-dir", "-DGGML_CUDA=on"):
        assert part in advice
