import json
import os
import signal
from collections import Counter
from pathlib import Path

import pytest

from tests.scripted import INTERVIEW, ScriptedLibrary, ScriptedVoice, faithful
from thinkpersona import InputError
from thinkpersona.fieldwork import folders, survey
from thinkpersona.system.journal import Journal
from thinkpersona.training import qra

NAMES = ["ada", "bea", "cy", "dot-1"]


@pytest.fixture
def folder(write):
    for stem in ("Ada", "bea", "cy", "dot#1"):
        write(
            INTERVIEW.replace("Rosa Vale", f"{stem[:3].title().strip('#')} Vale"),
            f"lives/{stem}.txt",
        )
    return write(b"\0\1\2" * 99, "lives/bad.txt").parent


def test_a_folder_gives_a_persona_a_file_and_a_bad_file_fails_alone(run, library, folder):
    status, out, err = run("build", folder, "--json")
    assert (status, [row["name"] for row in json.loads(out)["built"]]) == (1, NAMES)
    assert "Failed: bad.txt" in err
    assert library.names() == [*NAMES, "example"]
    assert "build FOLDER" in run("build", "all", folder)[2]


def test_two_files_never_share_a_persona(library, folder, write):
    write(INTERVIEW, "lives/cy.md")
    results = {file.name: result for file, result in folders.build(library, folder, None)}
    assert isinstance(results["cy.md"], InputError)
    assert results["cy.txt"]["sources"] == 1


def test_on_two_workers_of_which_one_is_killed(folder, home, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # loopback only
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or other tests would starve the workers
    import ray

    def extract(prompt):
        """The first worker to reach a persona's last passage dies there."""
        (tmp_path / f"worker-{os.getpid()}").touch()
        if "a promise" in prompt:
            try:
                (tmp_path / "killed").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            except FileExistsError:
                pass
        return faithful("facts", prompt)

    extract.__module__ = "__main__"  # So that it travels whole: a worker can't import this file.
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("THINKPERSONA_THREADS", "1")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    library = ScriptedLibrary(home, ScriptedVoice(replies={"facts": extract}))
    ray.init("local", num_cpus=2, num_gpus=0, include_dashboard=False, _node_ip_address="127.0.0.1")
    try:
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        results = list(folders.build(library, folder, "auto"))
        asked, out = (
            [survey.Question(question="Where did you grow up?", type="open")],
            tmp_path / "a.csv",
        )
        rows = survey.run(library, ["*"], asked, survey.Settings(), out, lambda *_: None, "auto")
        there, here = (
            qra.run(
                library,
                ["cy"],
                qra.Teacher(),
                lambda *_: None,
                turns=2,
                kept=Journal(tmp_path / f"{at}"),
                address=at,
            )
            for at in ("auto", None)
        )
    finally:
        ray.shutdown()
    assert (tmp_path / "killed").exists() and len(list(tmp_path.glob("worker-*"))) >= 2
    assert Counter(file.name for file, _ in results) == Counter(p.name for p in folder.iterdir())
    (failed,) = (str(result) for _, result in results if isinstance(result, InputError))
    assert failed.startswith(str(folder / "bad.txt"))
    built = [s for s in library.catalog.summaries() if s["name"] != "example"]
    assert [(s["name"], s["sources"], s["passages"], s["facts"], s["pending"]) for s in built] == [
        (name, 1, 4, 7, 0) for name in NAMES
    ]
    assert [row["verdict"] for row in rows] == ["stated"] * 4
    assert there.rows == here.rows != []
