"""Large files from Hugging Face, in a way that outlasts a closed laptop.

Its own client keeps nothing of an unfinished file, and one of ours is 5 GB.
"""

import hashlib
import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, cast

import huggingface_hub
from filelock import FileLock
from huggingface_hub.errors import DryRunError
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from huggingface_hub.utils.tqdm import tqdm

from thinkpersona.errors import RunError


def download(
    model: str, revision: str | None, patterns: Sequence[str], progress: Callable[[int, int], None]
) -> None:
    """Put the missing files where the client looks for them. `progress` is in bytes."""
    try:
        files = huggingface_hub.snapshot_download(
            model,
            revision=revision,
            allow_patterns=list(patterns),
            ignore_patterns=["*/*"],
            dry_run=True,
            tqdm_class=NoBar,
        )
    except DryRunError:  # The client goes on to use its cache, or to say what is wrong.
        return
    if not all(file.is_cached for file in files):
        # Only a real call saves the listing by which, offline, it knows an unfinished folder.
        huggingface_hub.snapshot_download(
            model, revision=revision, allow_patterns="config.json", tqdm_class=NoBar
        )
    total = sum(file.file_size or 0 for file in files)
    done = sum(file.file_size or 0 for file in files if file.is_cached)

    def report(received: int) -> None:
        progress(done + received, total)

    for file in (file for file in files if not file.is_cached):
        url = huggingface_hub.hf_hub_url(model, file.filename, revision=file.commit_hash)
        _finish(url, Path(file.local_path), report)
        done += file.file_size or 0


def _finish(url: str, path: Path, progress: Callable[[int], None]) -> None:
    partial = path.with_name(f".{path.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(partial.with_suffix(".lock")):
        if path.exists():
            return
        about = huggingface_hub.get_hf_file_metadata(url)
        with _Counted(partial, progress) as file:
            progress(file.tell())
            http_get(
                url,
                cast(BinaryIO, file),
                resume_size=file.tell(),
                headers=build_hf_headers(),
                expected_size=about.size,
                displayed_filename=path.name,
            )
        # A power cut may have left anything in the part that was kept.
        if re.fullmatch(r"[0-9a-f]{64}", about.etag or "") and _sha256(partial) != about.etag:
            partial.unlink()
            raise RunError(f"The download of {path.name} came out damaged. Try again.")
        partial.replace(path)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Counted(io.BufferedWriter):
    def __init__(self, path: Path, progress: Callable[[int], None]) -> None:
        super().__init__(io.FileIO(path, "a"))
        self._progress = progress

    def write(self, data: Any) -> int:
        size = super().write(data)
        self._progress(self.tell())
        return size


class NoBar(tqdm):
    """In place of the client's own progress bars, which would stand among our lines."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings | {"disable": True})  # type: ignore[no-untyped-call]
