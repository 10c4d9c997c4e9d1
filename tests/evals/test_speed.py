"""The parts of `bench` that time nothing."""

import sys
from pathlib import Path

import pytest

from thinkpersona import InputError, RunError
from thinkpersona.evals.speed import copies, versions
from thinkpersona.library import EXAMPLE_FILE


def test_a_copy_has_other_names_and_its_quotes_stand_in_its_text(rosa, library):
    store = rosa.runtime.store
    store.put(copy := copies.copy(store.shard(store.sources()[0]), 1), "scripted")
    library.build("rosa")
    assert [store.counts()[key] for key in ("passages", "facts", "unanalysed")] == [8, 14, 0]
    assert all(store.quote(fact.source, fact.span) == fact.quote for fact in store.facts())
    assert "Haskell" not in repr(copy)
    assert len({entity.name for entity in store.entities() if "boss" in entity.roles}) == 2


def test_a_long_interview_is_read_as_the_narrators(run, write):
    text = copies.interview(EXAMPLE_FILE.read_text(encoding="utf-8"), "Nora Quill", 4500)
    assert (len(text.split()), text.count("Bernadette Roy")) == (pytest.approx(4500, abs=100), 1)
    assert '"narrator": "Nora Quill"' in run("inspect", write(text), "--json")[1]


def test_another_checkout_is_run_in_place_of_this_one(write, tmp_path):
    write("raise SystemExit(1)", "thinkpersona/__init__.py")
    other = versions.other(tmp_path)
    with pytest.raises(RunError, match="--against failed"):
        other.command("--help")
    with pytest.raises(RunError, match="--against failed"), other.probe() as call:
        call("warm")
    assert versions.other(Path(sys.executable)).python == sys.executable
    with pytest.raises(InputError, match="neither a checkout"):
        versions.other(tmp_path / "thinkpersona")


@pytest.mark.parametrize(
    "given", [("--only", "turns"), ("--only", ""), ("--scale", "--only", "turn")]
)
def test_a_wrong_choice_of_rows_is_refused(run, given):
    status, _, error = run("bench", *given)
    assert (status, "--only" in error) == (2, True)
