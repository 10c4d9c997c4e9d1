"""A launcher for the app in the desktop's menu."""

import os
import plistlib
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs

_NAME = "ThinkPersona"
_ICON = Path(__file__).parents[1] / "web" / "icon.svg"
# A menu starts programs without the shell's variables. None of these is a secret.
_CARRIED = ("THINKPERSONA_HOME", "THINKPERSONA_CACHE")


def install(arguments: Sequence[str], platform: str = sys.platform) -> Path:
    command = [sys.executable, "-m", "thinkpersona", *arguments]
    named = [key for key in _CARRIED if os.environ.get(key)]
    settings = [f"{key}={Path(os.environ[key]).expanduser().resolve()}" for key in named]
    if platform == "win32":
        return _windows(settings, command)
    return (_macos if platform == "darwin" else _freedesktop)(["env", *settings, *command])


def _freedesktop(command: Sequence[str]) -> Path:
    # The specification escapes an argument within its quotes, and then the whole line again.
    quoted = " ".join('"' + re.sub(r'["`$\\]', r"\\\g<0>", part) + '"' for part in command)
    line = quoted.replace("\\", "\\\\").replace("%", "%%")
    return _write(
        platformdirs.user_data_path() / "applications" / "thinkpersona.desktop",
        f"[Desktop Entry]\nType=Application\nName={_NAME}\nComment=Talk with a recorded life\n"
        f"Exec={line}\nIcon={_ICON}\nCategories=Education;\n",
    )


def _macos(command: Sequence[str]) -> Path:
    app = Path.home() / "Applications" / f"{_NAME}.app"
    # In the background, or a second launch would only bring the first to the front.
    _write(app / "Contents" / "MacOS" / _NAME, f"#!/bin/sh\n{shlex.join(command)} &\n")
    about = {"CFBundleExecutable": _NAME, "CFBundleName": _NAME, "CFBundlePackageType": "APPL"}
    (app / "Contents" / "Info.plist").write_bytes(plistlib.dumps(about))
    return app


def _windows(settings: Sequence[str], command: Sequence[str]) -> Path:
    menu = Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs")
    started = " ".join(f'"{part}"' for part in command)
    lines = ["@chcp 65001 >nul", *(f'@set "{setting}"' for setting in settings)]
    lines.append(f'@start "{_NAME}" /min {started}\n')
    return _write(menu / f"{_NAME}.cmd", "\n".join(lines).replace("%", "%%"))


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(0o755)
    return path
