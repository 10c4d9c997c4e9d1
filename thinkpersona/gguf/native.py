"""llama.cpp's handles, owned: a model, a context, and where they run."""

import ctypes
import logging
import math
import os
import re
import threading
import time
import weakref
from collections import deque
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import llama_cpp
import psutil
from llama_cpp._ctypes_extensions import load_shared_library
from llama_cpp._ggml import libggml, libggml_base_path

from thinkpersona.errors import InputError, RunError
from thinkpersona.system import hardware

log = logging.getLogger(__name__)

_ALL_LAYERS = 999
_NOT_MAPPED = 0  # llama_load_mode
_GPU_DEVICE_TYPES = (1, 2)  # ggml_backend_dev_type: dedicated and integrated
_COPIED_BYTES = range(10**9, 3 * 10**9)
# Windows finds a symbol only in the library that defines it, not in those that it links.
libggml_base = load_shared_library("ggml-base", libggml_base_path)


class _Log(threading.local):
    """llama.cpp logs on the thread that called it, so each reads its own lines and no other's."""

    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=400)


_recent = _Log()


class Entry(NamedTuple):
    """One token of a batch."""

    token: int
    position: int
    sequence: int
    output: bool


def _keep(_level: int, text: bytes, _data: object) -> None:
    _recent.lines.append(text.decode(errors="replace"))


_callback = llama_cpp.llama_log_callback(_keep)


_starting = threading.Lock()


def start() -> None:
    """Start the backend, with its chatter kept for error messages instead of printed."""
    with _starting:
        _start()


@cache
def _start() -> None:
    llama_cpp.llama_log_set(_callback, ctypes.c_void_p(0))
    llama_cpp.llama_backend_init()


def last_error() -> str:
    errors = [line for line in _recent.lines if "error" in line or "failed" in line]
    return " ".join(errors[0].split())[:160] if errors else "no reason given"


def gpus() -> list[str]:
    """The GPUs that this build of llama.cpp can use. A CPU build accepts GPU layers silently."""
    start()
    libggml.ggml_backend_dev_get.restype = ctypes.c_void_p
    libggml_base.ggml_backend_dev_description.restype = ctypes.c_char_p
    count = libggml.ggml_backend_dev_count()
    devices = (ctypes.c_void_p(libggml.ggml_backend_dev_get(n)) for n in range(count))
    return [
        libggml_base.ggml_backend_dev_description(device).decode()
        for device in devices
        if libggml_base.ggml_backend_dev_type(device) in _GPU_DEVICE_TYPES
    ]


def prefers_bf16() -> bool:
    """Whether models run on a CPU that multiplies BF16 as it is, where F16 must be widened."""
    return not gpus() and b"AVX512_BF16 = 1" in llama_cpp.llama_print_system_info()


def threads() -> int:
    """The physical cores that this process may use, within a container's quota."""
    if chosen := hardware.limits().threads:
        return chosen
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    quota = Path("/sys/fs/cgroup/cpu.max")
    if quota.exists() and (share := quota.read_text().split())[0].isdecimal():
        limits.append(math.ceil(int(share[0]) / int(share[1])))
    return min(limits)


def _layers(wanted: int | None) -> int:
    if wanted is None:
        wanted = hardware.limits().gpu_layers
    if gpus():
        return _ALL_LAYERS if wanted is None else min(wanted, _ALL_LAYERS)
    if wanted:
        _warn_of_no_gpu()
    return 0


@cache
def _warn_of_no_gpu() -> None:
    log.warning("llama.cpp finds no GPU here, so it runs on the CPU. See: thinkpersona doctor")


class Model:
    """A GGUF file's weights and one context over them. Not safe across threads."""

    seconds = 0.0  # that all models have computed for

    def __init__(self, path: Path, *, gpu_layers: int | None = None, **settings: Any) -> None:
        """`settings` are fields of `llama_context_params`."""
        if not path.is_file():
            raise InputError(f"There is no model file at {path}. Give the path of a GGUF.")
        self.path = path
        layers = _layers(gpu_layers)
        while not self._open(layers, settings):
            if not layers:
                raise RunError(
                    f"The model {path} is damaged, or too large for this machine ({last_error()}). "
                    "Delete it, then download or convert it again."
                )
            layers = 32 if layers > 64 else layers // 2
            log.warning("%s does not fit the GPU; trying with %d layers on it.", path.name, layers)
        offloaded = re.search(r"offloaded ([1-9]\d*/\d+) layers", "".join(_recent.lines))
        self.placement = (
            f"{', '.join(gpus())}, {offloaded[1]} layers"
            if layers and offloaded
            else f"CPU, {threads()} threads"
        )
        self.vocab: Any = llama_cpp.llama_model_get_vocab(self.weights)
        self._batch = llama_cpp.llama_batch_init(llama_cpp.llama_n_batch(self.context), 0, 1)
        release = weakref.finalize(self, _release, self.weights, self.context, self._batch)
        release.atexit = False  # Another thread may still be decoding as the process ends.

    def _open(self, layers: int, settings: dict[str, Any]) -> bool:
        _recent.lines.clear()
        loading = llama_cpp.llama_model_default_params()
        loading.n_gpu_layers = layers
        # A CPU rearranges 4-bit weights into a copy, and a mapped file would count beside it.
        # Smaller files matter little, and larger ones may only fit when they are mapped.
        if not layers and self.path.stat().st_size in _COPIED_BYTES:
            loading.load_mode = _NOT_MAPPED
        self.weights: Any = llama_cpp.llama_model_load_from_file(os.fsencode(self.path), loading)
        if not self.weights:
            return False
        running = llama_cpp.llama_context_default_params()
        running.n_threads = running.n_threads_batch = threads()
        # Left on, a GPU build copies big batches to the GPU even with no layer on it.
        running.op_offload = running.offload_kqv = bool(layers)
        for name, value in settings.items():
            setattr(running, name, value)
        self.context: Any = llama_cpp.llama_init_from_model(self.weights, running)
        if not self.context:
            llama_cpp.llama_model_free(self.weights)
        return bool(self.context)

    def metadata(self, key: str) -> str | None:
        size = llama_cpp.llama_model_meta_val_str(self.weights, key.encode(), b"", 0)
        if size < 0:
            return None
        buffer: Any = ctypes.create_string_buffer(size + 1)
        llama_cpp.llama_model_meta_val_str(self.weights, key.encode(), buffer, size + 1)
        return str(buffer.value.decode(errors="replace"))

    def run(self, entries: Sequence[Entry], *, encode: bool = False) -> None:
        batch: Any = self._batch
        batch.n_tokens = len(entries)
        for index, entry in enumerate(entries):
            batch.token[index] = entry.token
            batch.pos[index] = entry.position
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = entry.sequence
            batch.logits[index] = entry.output
        _recent.lines.clear()
        start = time.perf_counter()
        if (llama_cpp.llama_encode if encode else llama_cpp.llama_decode)(self.context, batch):
            raise RunError(
                f"llama.cpp failed on {self.path.name} ({last_error()}). Free memory and try again."
            )
        llama_cpp.llama_synchronize(self.context)  # A GPU is still at work when the call returns.
        Model.seconds += time.perf_counter() - start

    def tokenize(self, text: str, special: bool) -> list[int]:
        data = text.encode(errors="replace")
        ids = (llama_cpp.llama_token * (len(data) + 8))()
        count = llama_cpp.llama_tokenize(self.vocab, data, len(data), ids, len(ids), False, special)
        return list(ids[:count])

    def piece(self, token: int, *, special: bool = False) -> bytes:
        buffer = ctypes.create_string_buffer(512)
        size = llama_cpp.llama_token_to_piece(self.vocab, token, buffer, 512, 0, special)
        return buffer.raw[: max(size, 0)]


def _release(weights: Any, context: Any, batch: Any) -> None:
    llama_cpp.llama_batch_free(batch)
    llama_cpp.llama_free(context)
    llama_cpp.llama_model_free(weights)


def quantize(source: Path, target: Path, quant: str) -> None:
    start()
    _recent.lines.clear()
    settings = llama_cpp.llama_model_quantize_default_params()
    settings.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{quant}")
    settings.nthread = threads()
    paths = os.fsencode(source), os.fsencode(target)
    if llama_cpp.llama_model_quantize(*paths, ctypes.pointer(settings)):
        raise RunError(
            f"Quantizing failed ({last_error()}). Check that the disk has room, and try again."
        )
