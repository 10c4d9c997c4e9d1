"""The folder of personas."""

import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from thinkpersona.errors import InputError, RunError
from thinkpersona.graph.schema import Source
from thinkpersona.graph.store import Store
from thinkpersona.persona import Persona

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from thinkpersona.graph_builder.builder import Document
    from thinkpersona.models import Models

__all__ = ["Library"]

EXAMPLE = "example"
EXAMPLE_FILE = Path(__file__).with_name("example") / "nora-quill.txt"
_NAME = re.compile(r"[^\W_](?:[\w .-]{0,62}[^\W_])?")


class Library:
    """Personas, each in a SQLite file of its own.

    `location` is their folder: by default `THINKPERSONA_HOME`, or else the user's data folder.
    """

    def __init__(self, location: str | Path | None = None) -> None:
        chosen = location or os.environ.get("THINKPERSONA_HOME")
        if "://" in str(chosen):
            raise InputError("A library is a folder; servers aren't supported. Give a path.")
        self._home = Path(chosen or platformdirs.user_data_path("thinkpersona")).expanduser()

    def names(self) -> list[str]:
        return sorted({EXAMPLE, *(path.stem for path in self._home.glob("personas/*.sqlite"))})

    def open(
        self, name: str, *, on_progress: Callable[[str, int, int], None] | None = None
    ) -> Persona:
        """A persona that was built before. The example is built the first time it is opened."""
        path = self._path(name)
        if path.stem == EXAMPLE and not self._is_complete(name):
            return self.build(name, [EXAMPLE_FILE], on_progress=on_progress)
        if not (path.exists() and (store := Store(path)).narrator):
            raise InputError(
                f"There is no persona '{name}'. Choose one of: {', '.join(self.names())}; "
                f"or make it with: thinkpersona build {name} FILE"
            )
        return Persona(path.stem, store, self._models)

    def build(
        self,
        name: str,
        files: Sequence[str | Path],
        *,
        speaker: str | None = None,
        recorded: int | None = None,
        model: "BaseChatModel | str | Path | None" = None,
        on_progress: Callable[[str, int, int], None] | None = None,
    ) -> Persona:
        """Make a persona from text files, or add them to it, and finish any interrupted build.

        `speaker` names the narrator and `recorded` gives the interview's year, where a file
        doesn't. `on_progress` gets the stage, the steps done and their total.
        """
        from thinkpersona.graph_builder.builder import Builder

        path = self._path(name)
        paths = [Path(files)] if isinstance(files, str | Path) else [Path(f) for f in files]
        if not paths:
            raise InputError("There is no file to build from. Give at least one.")
        if path.stem == EXAMPLE and paths != [EXAMPLE_FILE]:
            raise InputError(f"'{EXAMPLE}' is the invented example. Choose another name.")
        if recorded is not None and not 1000 <= recorded <= 9999:
            raise InputError(f"{recorded} is not a year. Give four digits, such as 1985.")
        # Every file is read before anything is written, so a bad one changes nothing.
        store = Store(path) if path.exists() else None
        new, again = _read(paths, store, speaker, recorded)
        models = self._models()
        builder = Builder(
            embed=models.embed,
            entails=models.entails,
            model=models.choose(model),
            progress=on_progress or (lambda *_: None),
        )
        indexed = [(document.source, builder.index(document)) for document in new]
        store = store or self._create(path)
        for source, passages in indexed:
            store.add_source(source, passages, models.embedder)
        for source in again:
            if recorded and recorded != source.recorded:
                store.set_recorded(source.name, recorded)
        store.check_embedder(models.embedder)
        builder.finish(store)
        return Persona(path.stem, store, self._models)

    def _is_complete(self, name: str) -> bool:
        if not self._path(name).exists():
            return False
        store = Store(self._path(name))
        return bool(store.narrator and store.linked and not store.counts()["pending"])

    def _path(self, name: str) -> Path:
        # One spelling a name, whether or not the file system tells capitals and accents apart.
        plain = unicodedata.normalize("NFC", name).lower()
        if not _NAME.fullmatch(plain):
            raise InputError(
                f"{name!r} can't name a persona. Use up to 64 letters, digits, spaces and dashes."
            )
        return self._home / "personas" / f"{plain}.sqlite"

    def _create(self, path: Path) -> Store:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise RunError(
                f"Can't make the library {path.parent} ({error.strerror}). "
                "Free some space, or set THINKPERSONA_HOME to another folder."
            ) from error
        return Store(path)

    def _models(self) -> "Models":
        from thinkpersona import models

        return models.local()


def _read(
    paths: Sequence[Path], store: Store | None, speaker: str | None, recorded: int | None
) -> "tuple[list[Document], list[Source]]":
    """The documents that are new, and the stored sources that were given again."""
    from thinkpersona.graph_builder import builder, files

    sources = store.sources() if store else []
    new, again = [], []
    for path in paths:
        text = files.read_text(path)
        same = next((s for s in sources if s.digest == builder.digest(text)), None)
        if same:
            builder.check_speaker(same, speaker)
            again.append(same)
            continue
        known = sources[0].narrator if sources else None
        document = builder.read(path.name, text, speaker=speaker, recorded=recorded, known=known)
        if any(source.name == document.source.name for source in sources):
            raise InputError(
                f"This persona already has a different file named {path.name}. "
                "Rename the new one to add it, or build it under another persona's name."
            )
        new.append(document)
        sources.append(document.source)
    return new, again
