"""All that a library keeps of a persona, in one zip file: graph, recordings, portrait and chats."""

import json
import re
import shutil
import zipfile
import zlib
from pathlib import Path

from thinkpersona.errors import InputError, ThinkPersonaError
from thinkpersona.graph_builder import files
from thinkpersona.library import Library, exchange
from thinkpersona.library.persona import Persona
from thinkpersona.system import atomic

_VERSION = 1
_ABOUT, _GRAPH, _KEPT = "backup.json", "persona.sqlite", "kept"
_MEMBER = re.compile(rf"{_KEPT}/\w[\w ().-]{{0,120}}")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


def write(library: Library, persona: Persona, out: Path, *, chats: bool = False) -> None:
    kept = library.catalog.chats(persona.name).kept(chats=chats)
    with atomic.replacing(out) as partial:
        exchange.export(persona, graph := partial.with_name(f"{partial.stem}-graph"), "persona")
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as backup:
            backup.writestr(_ABOUT, json.dumps({"version": _VERSION, "name": persona.name}))
            backup.write(graph, _GRAPH)
            for n, path in enumerate(kept):
                is_chat, member = path.suffix == ".json", f"{_KEPT}/{path.name}"
                member = member if _MEMBER.fullmatch(member) else f"{_KEPT}/copy-{n}{path.suffix}"
                backup.write(path, member, None if is_chat else zipfile.ZIP_STORED)


def name_in(file: Path) -> str:
    """What its persona was called. A plain export only has the file's name."""
    if not _is_backup(file):
        return file.stem
    try:
        with zipfile.ZipFile(file) as backup, backup.open(_ABOUT) as about:
            saved = json.loads(about.read(10_000))
        newer, name = saved["version"] > _VERSION, str(saved["name"])
    except (KeyError, TypeError) as error:
        raise InputError(f"{file} is no backup of a persona. Choose a .persona file.") from error
    except (*_DAMAGE, OSError) as error:
        raise _damaged(file) from error
    if newer:
        raise InputError(f"{file} is from a newer ThinkPersona. Upgrade to restore it.")
    return name


def restore(file: Path, library: Library, name: str | None = None) -> Persona:
    """A backup, or a plain export. All of it is checked first, and no persona is replaced."""
    if not _is_backup(file):
        return exchange.import_(file, library, name)
    saved_as = name_in(file)
    folder = library.catalog.chats(name := name or saved_as).folder
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with atomic.scratch(folder) as scratch:

        def keep() -> None:
            folder.mkdir(mode=0o700, exist_ok=True)
            for path in Path(scratch).glob(f"{_KEPT}/*"):
                if not (folder / path.name).exists():
                    path.rename(folder / path.name)

        _unpack(file, Path(scratch))
        try:
            return exchange.import_(graph := Path(scratch, _GRAPH), library, name, keep)
        except ThinkPersonaError as error:
            raise type(error)(str(error).replace(str(graph), str(file))) from error


def _unpack(file: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(file) as backup:
            members = [backup.getinfo(_GRAPH)]
            members += [each for each in backup.infolist() if _MEMBER.fullmatch(each.filename)]
            if any(not 0 <= each.header_offset < file.stat().st_size for each in members):
                raise _damaged(file)
            needed = sum(each.file_size for each in members) + 2 * members[0].file_size
            if shutil.disk_usage(folder).free < needed:
                raise InputError(
                    f"The disk is too full: restoring {file} needs {needed / 1e6:,.0f} MB. "
                    "Free some space and try again."
                )
            backup.extractall(folder, members)
    except (*_DAMAGE, KeyError) as error:
        raise _damaged(file) from error


def _is_backup(file: Path) -> bool:
    return files.read_bytes(file, 2) == b"PK"


def _damaged(file: Path) -> InputError:
    return InputError(
        f"{file} is damaged or cut short, so nothing was restored. Copy or download it again."
    )
