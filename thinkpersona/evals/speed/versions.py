"""A version of ThinkPersona, this one or another, run in processes of its own."""

import hashlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from thinkpersona.errors import InputError, RunError
from thinkpersona.gguf import cache
from thinkpersona.system import hardware

_PROBE = Path(__file__).with_name("probe.py")


@dataclass(frozen=True)
class Version:
    python: str
    shell: Mapping[str, str]
    suffix: str = ""  # of its timings' names

    def command(self, *arguments: str) -> tuple[float, int]:
        """The seconds of a new process, to its end, and the most bytes that it held."""
        start, peak = time.perf_counter(), 0
        command = [self.python, "-P", "-m", "thinkpersona", *arguments]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, env=self.shell)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            raise self._failed()
        return time.perf_counter() - start, peak

    @contextmanager
    def probe(self) -> Iterator[Callable[..., dict[str, float]]]:
        """Calls a method of `probe.Probe` by its name, in a new process."""
        pipe, command = subprocess.PIPE, [self.python, "-P", str(_PROBE)]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=self.shell, bufsize=0) as child:

            def call(*request: str) -> dict[str, float]:
                assert child.stdin and child.stdout
                with suppress(BrokenPipeError):
                    child.stdin.write(f"{json.dumps(request)}\n".encode())
                if not (line := child.stdout.readline()):
                    raise self._failed()
                return {name + self.suffix: took for name, took in json.loads(line).items()}

            yield call

    def _failed(self) -> RunError:
        if self.suffix:
            return RunError("The version given to --against failed. Check that its `ask` works.")
        return RunError("A command that bench times failed. Run: thinkpersona doctor")


def ours() -> Version:
    return Version(sys.executable, _shell() | {"PYTHONPATH": str(_PROBE.parents[3])})


def other(path: Path) -> Version:
    """A checkout, run by this Python, or a Python that has it installed.

    Its example is kept in the model cache, since it may not read this version's personas.
    """
    path, shell = path.expanduser().absolute(), _shell()
    key = hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
    shell["THINKPERSONA_HOME"] = str(cache.folder() / f"bench-{key}")
    for name in ("THINKPERSONA_STORE", "PYTHONPATH"):
        shell.pop(name, None)
    if (path / "thinkpersona/__init__.py").is_file():
        return Version(sys.executable, shell | {"PYTHONPATH": str(path)}, "_against")
    if path.is_file() and os.access(path, os.X_OK):
        return Version(str(path), shell, "_against")
    raise InputError(
        f"{path} is neither a checkout of ThinkPersona nor a Python. Give --against one of those."
    )


def _shell() -> dict[str, str]:
    layers = hardware.limits().gpu_layers
    return dict(os.environ) | ({} if layers is None else {"THINKPERSONA_GPU_LAYERS": str(layers)})
