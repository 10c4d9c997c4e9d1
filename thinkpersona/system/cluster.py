"""The same work, here or on Ray.

Ray keeps its worker processes between tasks, and our models are cached by process, so a worker
loads each once. It runs a killed worker's task again, so all work must be safe to repeat.
"""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from thinkpersona.errors import InputError, RunError, ThinkPersonaError
from thinkpersona.system import extras, hardware

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = 4  # a worker. A small model gains little from more, and more workers gain in full.
_RETRIES = 3


def spread(
    work: Callable[[Item], Result], items: Sequence[Item], address: str | None, *, shared: bool
) -> Iterator[tuple[Item, Result | ThinkPersonaError]]:
    """Each item with its result or its error, as they finish.

    `shared` says whether the library is one that other machines can reach.
    """
    if address is None or not items:
        yield from ((item, _tried(work, item)) for item in items)
        return
    extras.require("cluster")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":  # Despite its name, this is Ray's switch for keeping to loopback.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    ours = not ray.is_initialized()
    try:
        if ours:
            _connect(ray, address)
        task, cores = _task(ray, shared=shared)
        share = replace(hardware.limits(), threads=cores)
        due = {task.remote(work, item, share): item for item in items}
        while due:
            (done,), _ = ray.wait(list(due))
            try:
                result = ray.get(done)
            except ray.exceptions.RayError as error:
                reason = str(error).strip().splitlines()[-1]
                result = RunError(f"A worker failed ({reason}). See Ray's log, and run it again.")
            yield due.pop(done), result
    finally:
        if ours:
            ray.shutdown()


def _connect(ray: Any, address: str) -> None:
    local = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    try:
        settings = local if address == "local" else {}
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **settings)
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        raise RunError(
            f"Can't reach a Ray cluster at {address} ({type(error).__name__}). "
            "Start one with `ray start --head`, or give --cluster local."
        ) from error


def _task(ray: Any, *, shared: bool) -> tuple[Any, int]:
    nodes = [node for node in ray.nodes() if node["Alive"]]
    if not shared and len({node["NodeManagerAddress"] for node in nodes}) > 1:
        raise InputError(
            "The cluster's machines can't share a folder of personas. "
            "Set THINKPERSONA_STORE to a Neo4j server."
        )
    largest = int(max(node["Resources"].get("CPU", 0) for node in nodes))
    cores = max(min(hardware.limits().threads or _CORES, largest), 1)
    gpus = int(any(node["Resources"].get("GPU") for node in nodes))
    # Without max_calls=0, Ray would end a GPU's worker after each task.
    options = {"num_cpus": cores, "num_gpus": gpus, "max_calls": 0, "max_retries": _RETRIES}
    return ray.remote(**options)(_on_a_worker), cores


def _on_a_worker(
    work: Callable[[Item], Result], item: Item, share: hardware.Limits
) -> Result | ThinkPersonaError:
    hardware.choose(threads=share.threads, gpu_layers=share.gpu_layers)
    return _tried(work, item)


def _tried(work: Callable[[Item], Result], item: Item) -> Result | ThinkPersonaError:
    try:
        return work(item)
    except ThinkPersonaError as error:
        return error
