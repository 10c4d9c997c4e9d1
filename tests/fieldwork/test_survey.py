import csv
import json

import pytest

from tests.scripted import INTERVIEW
from thinkpersona import InputError, RunError
from thinkpersona.fieldwork import survey
from thinkpersona.gguf import choices

QUESTIONS = [
    {"id": "home", "question": "Where did you grow up?"},
    {"question": "Would you stay at the mill?", "options": ["=1+1", "Leave the dust"]},
    {"question": "A promise is a debt.", "type": "likert"},
    {"question": "Zebras?", "type": "likert"},
]


@pytest.fixture
def asked(monkeypatch, write):
    monkeypatch.setattr(
        choices, "weigh", lambda m, p, o: [0.6, *[0.4 / (len(o) - 1)] * (len(o) - 1)]
    )
    return write(json.dumps(QUESTIONS), "questions.json")


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_kind_of_question_in_a_safe_csv(run, rosa, asked, tmp_path):
    assert run("survey", asked, "--personas", "rosa", "--out", tmp_path / "a.csv")[0] == 0
    rows = table(tmp_path / "a.csv")
    assert [(row["id"], row["verdict"], row["score"]) for row in rows] == [
        ("home", "stated", ""),
        ("2", "inferred", ""),
        ("3", "inferred", "1"),
        ("4", "unknown", ""),
    ]
    assert [row["answer"] for row in rows[1:]] == ["'=1+1", "Strongly disagree", ""]
    assert "I grew up in Cork" in rows[0]["evidence"] and "promise" in rows[2]["evidence"]


def test_open_questions_leave_traces_and_the_journal_keeps_none(run, rosa, asked, tmp_path):
    file = tmp_path / "traces.jsonl"
    for _ in range(2):
        run("survey", asked, "--personas", "rosa", "--out", tmp_path / "a.csv", "--trace", file)
    assert json.loads(file.read_text())["host"]["message"] == "home"
    assert "1. To rosa: Where did you grow up?" in run("trace", "show", file)[1]
    assert "messages" not in (tmp_path / "a.csv.journal").read_text()


def test_repeats_follow_the_seed(run, rosa, asked, tmp_path):
    def answers(name, seed):
        run(
            "survey",
            asked,
            "--personas",
            "*",
            "--repeats",
            8,
            "--seed",
            seed,
            "--out",
            tmp_path / name,
        )
        return [row["answer"] for row in table(tmp_path / name) if row["id"] == "3"]

    first = answers("a.csv", 1)
    assert first == answers("b.csv", 1) != answers("c.csv", 2)
    assert (len(first), len(set(first)) > 1) == (8, True)


def test_a_failed_row_stays_marked_and_alone_is_tried_again(
    run, library, rosa, asked, write, tmp_path, monkeypatch
):
    library.build("copy", [write(INTERVIEW)])
    real, tried, broken = survey._answers, [], {("copy", "home")}

    def flaky(library, settings, ask):
        tried.append((ask.persona, ask.question.id))
        if tried[-1] in broken:
            raise RunError("The server broke off.")
        return real(library, settings, ask)

    monkeypatch.setattr(survey, "_answers", flaky)
    command = ("survey", asked, "--personas", "rosa", "copy", "--out", out := tmp_path / "a.csv")
    status, _, err = run(*command)
    assert (status, "1 rows failed" in err) == (1, True)
    assert [(r["verdict"], r["error"]) for r in table(out) if r["error"]] == [
        ("failed", "The server broke off.")
    ]
    broken.clear()
    assert (run(*command)[0], tried[8:], len(table(out))) == (0, [("copy", "home")], 8)


def test_questions_as_text_and_csv(write):
    assert [q.type for q in survey.read(write("Where?\n\nWhy, though?\n"))] == ["open", "open"]
    (question,) = survey.read(write("Question,Options\nWhich?,Tea | Ale\n", "q.csv"))
    assert (question.type, question.options) == ("choice", ["Tea", "Ale"])
    with pytest.raises(InputError, match="line 3: Give 2"):
        survey.read(write("question,type\nWhere?,open\nWhich?,choice\n", "bad.csv"))
