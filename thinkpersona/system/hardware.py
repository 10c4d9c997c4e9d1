"""How much of the machine every model of this process may use."""

import os
from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Limits:
    """None leaves it to the machine."""

    threads: int | None = None
    gpu_layers: int | None = None


_chosen = Limits()


def choose(**limits: int | None) -> None:
    """For a command's flags, and a worker's share. It overrules the shell's variables."""
    global _chosen
    _chosen = replace(_chosen, **limits)


def limits() -> Limits:
    layers = _chosen.gpu_layers
    return Limits(
        threads=_chosen.threads or _number("THINKPERSONA_THREADS") or None,
        gpu_layers=_number("THINKPERSONA_GPU_LAYERS") if layers is None else layers,
    )


def _number(variable: str) -> int | None:
    value = os.environ.get(variable, "")
    return int(value) if value.isdecimal() else None
