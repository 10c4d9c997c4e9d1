"""`doctor`: what is installed, where the models run, and what is damaged. Downloads nothing."""

import platform
import shutil
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import typer

from thinkpersona.app.cli import console
from thinkpersona.app.cli.options import GpuLayers, Json, Model
from thinkpersona.errors import RunError, ThinkPersonaError
from thinkpersona.library import Library

_UNPREPARED = "not prepared yet; the first run downloads and converts it"
# pip's cache would give the old build back, whatever the options.
_REBUILD = (
    '"{python}" -m pip install --force-reinstall --no-cache-dir --no-deps '
    "--no-binary llama-cpp-python llama-cpp-python=={version} "
    '--config-settings "cmake.args=-DGGML_{backend}=on"'
)


def doctor(model: Model = None, gpu_layers: GpuLayers = None, json: Json = False) -> None:
    """Check the installation, the models and the library."""
    from thinkpersona.gguf import cache, native, remote
    from thinkpersona.library import models

    library, problems = Library(), []
    report = {
        "thinkpersona": version("thinkpersona"),
        "python": platform.python_version(),
        "llama-cpp-python": version("llama-cpp-python"),
        "training": "available" if find_spec("trl") else "needs the train extra",
        "gpu": ", ".join(native.gpus()) or _no_gpu(),
        "library": library.catalog.stores.location,
        "model cache": str(cache.folder()),
    }
    wanted = {role: (each, models.quant(each)) for role, each in models.LOCAL.items()}
    careful = models.CAREFUL_MODEL, models.quant(models.CAREFUL_MODEL)
    if model == models.CAREFUL:
        wanted[model] = careful
    elif cache.location(*careful).exists():  # Checking reads 2 GB, so it must be asked for.
        report[models.CAREFUL] = "prepared; check it with --model careful"
    else:
        report[models.CAREFUL] = _UNPREPARED
    if model and remote.is_server(model):
        report["model"] = "on a server, which is not called here"
    elif model and model not in (models.QUICK, models.CAREFUL):
        wanted["model"] = model, "Q8_0"
    for role, (each, quant) in wanted.items():
        report[role] = _UNPREPARED
        if cache.is_gguf(each) or cache.location(each, quant).exists():
            try:
                path = cache.prepared(each, quant)
                report[role] = f"{path.name}, on {native.Model(path, n_ctx=256).placement}"
            except ThinkPersonaError as error:
                report[role] = "damaged" if isinstance(error, RunError) else "missing"
                problems.append(str(error))
    for name in library.catalog.stores.names():
        try:
            library.catalog.stores.open(name).verify()
        except ThinkPersonaError as error:
            problems.append(str(error))

    if json:
        console.as_json({**report, "problems": problems})
    else:
        console.out("\n".join(f"{key:<18}{value}" for key, value in report.items()))
        console.out("\n".join(problems) or "No problems found.")
    if problems:
        raise typer.Exit(1)


def _no_gpu() -> str:
    apple = platform.system() == "Darwin" and platform.machine() == "arm64"
    # A render node is how Linux shows an AMD or Intel GPU.
    other = any(Path("/dev/dri").glob("renderD*")) or shutil.which("vulkaninfo")
    found = {"CUDA": shutil.which("nvidia-smi"), "METAL": apple, "VULKAN": other}
    backend = next((name for name, present in found.items() if present), None)
    if backend is None:
        return "none that llama.cpp can use"
    installed = version("llama-cpp-python")
    command = _REBUILD.format(python=sys.executable, version=installed, backend=backend)
    return f"unused by this llama.cpp build. Run: {command}"
