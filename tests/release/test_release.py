"""What worked with release 1b58970 works unchanged. Nothing here may be edited to pass."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.release.surface import surface

RELEASE = json.loads(Path(__file__).with_name("1b58970.json").read_text(encoding="utf-8"))
FIXTURES = Path(__file__).parents[1] / "fixtures"
# The one deliberate change: a model other than our fine-tune now reads the evidence itself, unless
# it is told otherwise. "local" is still accepted, and is still what the default model gets.
CHANGED = {"reader='local'", "--reader=local"}
# Scripted models find few of the example's answers and people, so this is each output's form.
_VERDICT = "(stated|unknown|improvised)"
PRINTS = {
    "score_trace.py": r".+\nLooked the person up: (True|False)\n",
    "support.py": r"Museum tickets are sold at the front desk.\n\w.+\n",
    "tavern.py": rf"mira \({_VERDICT}\): \w.+\ntobb \({_VERDICT}\): \w.+\n",
    "python.md, 1": rf"\w.+ {_VERDICT}\n(nora-quill.txt \d+ \d+ .+\n)*",
    "python.md, 2": rf"\w.+ {_VERDICT}\n",
}


def test_every_call_takes_and_gives_all_that_it_did_and_needs_no_more(tmp_path):
    today, broken = surface(tmp_path), []
    for call, was in RELEASE["surface"].items():
        now = today.get(call, {})
        had, has = ({*c.get("takes", ()), *c.get("gives", ())} for c in (was, now))
        lost = had - has - CHANGED
        new = set(now.get("needs", ())) - set(was.get("needs", ()))
        broken += [f"{call} is gone"] * (call not in today)
        broken += [f"{call} lost {p}" for p in lost] + [f"{call} now needs {p}" for p in new]
    assert sorted(broken) == []


def test_the_released_programs_run(run, capsys):
    assert RELEASE["programs"].keys() == PRINTS.keys()
    for name, code in RELEASE["programs"].items():
        exec(code, {"__name__": "__main__"})
        assert re.fullmatch(PRINTS[name], printed := capsys.readouterr().out), (name, printed)


@pytest.mark.parametrize("way", ["left in the library", "imported"])
def test_a_released_persona_chat_and_trace_go_on_being_used(run, library, home, way):
    if way == "imported":
        assert run("import", FIXTURES / "format-1.sqlite", "--name", "rosa")[0] == 0
    else:
        (home / "personas").mkdir(parents=True)
        shutil.copy(FIXTURES / "format-1.sqlite", home / "personas/rosa.sqlite")
    (home / "chats/rosa").mkdir(parents=True)
    chat = shutil.copy(FIXTURES / "chat-1.json", home / "chats/rosa/old.json")
    assert "Mr. Haskell" in run("ask", "rosa", "Who ran the mill?")[1]
    assert "replied (stated)" in run("trace", "show", FIXTURES / "trace-1.jsonl")[1]
    replayed = json.loads(run("trace", "replay", FIXTURES / "trace-1.jsonl", "--json")[1])
    assert "verdict" not in replayed["turns"][0]["changes"]
    assert run("correct", "rosa", "--rename", "Cork", "Cobh")[0] == 0
    assert run("build", "rosa")[0] == 0
    assert "Haskell" in chat.read_text()
    assert run("forget", "rosa", "--about", "Haskell", "--yes")[0] == 0
    assert not chat.exists()
    assert "Cobh" in run("ask", "rosa", "Where did you grow up?")[1]
