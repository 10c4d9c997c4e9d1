"""Kills commands at random moments, and checks that nothing which was saved is lost.

Run: make kills, or python -m tests.kills [KILLS [SEED]]. It needs fork, and uses scripted models.

Each command runs in a copy of a library that holds a correction, a forgotten fact and a chat. After
the kill those must stand. The command's own change must be whole or absent, and whole if it
printed its result; a build may be part done. A second run must give what an unkilled one gives.
"""

import gc
import os
import random
import select
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import typer

from tests import scripted
from thinkpersona.app.cli import app
from thinkpersona.errors import InputError
from thinkpersona.graph.sqlite import SqliteStore
from thinkpersona.library import Library, models

FIXTURES = Path(__file__).with_name("fixtures")
LATER = (
    "Q: Were you in prison?\nA: Yes, I was in prison in 1960.\nQ: Pets?\nA: My son, Tom, kept bees."
)
MORE = "Q: Trips?\nA: In 1970 we moved to Oslo.\nQ: Regrets?\nA: I never thanked my sister, Ann."
COMMAND = typer.main.get_command(app)


def run(home, *arguments):
    os.environ["THINKPERSONA_HOME"] = str(home)
    COMMAND.main(list(map(str, arguments)), standalone_mode=False)


def quietly(home, *arguments):
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        run(home, *arguments)


def prepare(folder):
    """The library, and each kind's commands, as the persona that one changes and its arguments."""
    home = folder / "start"
    for name, text in (("rosa", scripted.INTERVIEW), ("later", LATER), ("more", MORE)):
        (folder / f"{name}.txt").write_text(text, encoding="utf-8")
    quietly(home, "build", "rosa", folder / "rosa.txt", folder / "later.txt")
    quietly(home, "correct", "rosa", "--rename", "Haskell", "Gaskell")
    rosa = (library := Library(home)).open("rosa")
    facts = {word: f.id for f in rosa.runtime.store.facts() for word in f.sentence.split()}
    library.forget("rosa", fact=facts["football"])
    for question in ("Were you in prison?", "Where did you grow up?"):
        library.catalog.chats("rosa").add("one", rosa.ask(question))
    rosa.runtime.store.close()
    quietly(home, "export", "rosa", folder / "backup.persona", "--chats")
    shutil.copy(FIXTURES / "format-1-corrected.sqlite", home / "personas/old.sqlite")
    return home, {
        "build": [
            ("rosa", ["build", "rosa", folder / "more.txt"]),
            ("rosa", ["build", "rosa", "--rebuild"]),
            ("new", ["build", "new", folder / "rosa.txt"]),
        ],
        "correct": [
            ("rosa", ["correct", "rosa", "--rename", "Cork", "Cobh"]),
            ("rosa", ["correct", "rosa", "--fact", facts["born"], "--when", "1932"]),
        ],
        "forget": [
            ("rosa", ["forget", "rosa", "--about", "prison", "--yes"]),
            ("rosa", ["forget", "rosa", "--fact", facts["promise"], "--yes"]),
            ("rosa", ["forget", "rosa", "--source", "later.txt", "--yes"]),
        ],
        "migrate": [("old", ["show", "old", "--json"])],
        "restore": [
            ("back", ["import", folder / "backup.persona", "--name", "back"]),
            ("back", ["import", FIXTURES / "format-1-corrected.sqlite", "--name", "back"]),
        ],
    }


def state(home, name):
    """None for a persona that is not there."""
    if not (path := home / f"personas/{name}.sqlite").exists():
        return None
    with closing(SqliteStore(path)) as store:
        store.verify()
        parts = "sources", "corrections", "passages", "facts", "entities", "life"
        return {part: getattr(store, part)() for part in parts} if store.narrator else None


def questions(home, name="rosa"):
    return [turn["question"] for turn in Library(home).catalog.chats(name).turns("one")]


def words(home):
    held = b"".join(p.read_bytes() for p in home.rglob("*") if p.is_file() and "old" not in p.name)
    return {word for word in ("prison", "promise", "football") if word.encode() in held}


def forked(home, arguments, seconds):
    """Whether it was killed, what it had printed, and how long it ran."""
    printed, out = os.pipe()
    ended, alive = os.pipe()
    if not (child := os.fork()):
        status = 1
        try:
            sys.stdout, sys.stderr = os.fdopen(out, "w"), StringIO()
            run(home, *arguments)
            status = 0
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(status)
    start = time.perf_counter()
    os.close(out), os.close(alive)
    if not select.select([ended], [], [], seconds)[0]:
        os.kill(child, signal.SIGKILL)
    status, took = os.waitpid(child, 0)[1], time.perf_counter() - start
    output = os.read(printed, 2**16)
    os.close(printed), os.close(ended)
    assert status in (0, signal.SIGKILL), f"{arguments} failed"
    return status == signal.SIGKILL, output, took


class Case:
    """A command, with what stands before it and after an unkilled run."""

    def __init__(self, start, name, arguments):
        self.start, self.name, self.arguments = start, name, arguments
        self.home = start.with_name("home")
        self._renew()
        self.before = state(self.home, name)
        self._renew()
        _, self.output, self.seconds = forked(self.home, arguments, None)
        self.after = state(self.home, name)
        self.own_questions = questions(self.home, name)
        self.questions, self.words = questions(self.home), words(self.home)

    def kill(self, rng):
        """Where the kill fell, or None if the command ended first."""
        self._renew()
        killed, output, took = forked(self.home, self.arguments, rng.uniform(0, self.seconds))
        if not killed:
            self.seconds = took
            return None
        writing = any(self.home.glob("personas/*-journal"))
        now = state(self.home, self.name)
        if output == self.output:
            assert (now, words(self.home)) == (self.after, self.words), "it was reported as done"
        elif self.arguments[0] != "build":
            assert now in (self.before, self.after), "half a change was saved"
        elif self.before:
            assert now["corrections"] == self.before["corrections"], "a correction was lost"
            for part in ("sources", "passages"):
                assert all(each in now[part] for each in self.before[part]), f"{part} were lost"
        assert set(self.questions) <= set(questions(self.home)), "a chat's turn was lost"
        try:
            quietly(self.home, *self.arguments)
        except InputError:
            assert now == self.after, "it can't be run again"
        assert state(self.home, self.name) == self.after, "running it again gave another result"
        assert words(self.home) == self.words, "forgotten words are still in the library"
        assert questions(self.home, self.name) == self.own_questions, "its chat is wrong"
        if writing:
            return "in a write"
        return "before a change" if now == self.before else "after a write"

    def _renew(self):
        shutil.rmtree(self.home, ignore_errors=True)
        shutil.copytree(self.start, self.home)


def main(kills=200, seed=0):
    models.local = lambda: scripted.models(scripted.ScriptedVoice())
    os.environ.pop("THINKPERSONA_STORE", None)
    rng, fell, faults = random.Random(seed), Counter(), 0
    with tempfile.TemporaryDirectory() as scratch:
        start, commands = prepare(Path(scratch))
        for _, arguments in (each for kind in commands.values() for each in kind):
            # So that no child spends its time on imports.
            quietly(warm := shutil.copytree(start, Path(scratch, "warm")), *arguments)
            shutil.rmtree(warm)
        gc.freeze()
        cases = {kind: [Case(start, *each) for each in given] for kind, given in commands.items()}
        while fell.total() < kills:
            case = rng.choice(cases[kind := list(cases)[fell.total() % len(cases)]])
            try:
                where = case.kill(rng)
            except Exception as error:
                where, faults = "with a fault", faults + 1
                print(f"Fault in {' '.join(map(str, case.arguments))}: {error!r}"[:300])
            if where:
                fell[kind, where] += 1
    for kind in cases:
        counts = (f"{n} {where}" for (of, where), n in sorted(fell.items()) if of == kind)
        print(f"{kind}: {', '.join(counts)}")
    print(f"{fell.total()} kills, {faults} faults, on SQLite {sqlite3.sqlite_version}")
    return faults


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
