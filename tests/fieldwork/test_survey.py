import csv
import json

import pytest

from tests.scripted import INTERVIEW
from thinkpersona import InputError, RunError
from thinkpersona.fieldwork import recorded_choice, survey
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
    monkeypatch.setattr(choices, "parameters", lambda model: 362_000_000)
    return write(json.dumps(QUESTIONS), "questions.json")


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_kind_of_question_in_a_safe_csv(run, rosa, asked, tmp_path):
    status, _, err = run("survey", asked, "--personas", "rosa", "--out", tmp_path / "a.csv")
    assert (status, "2 rows are guesses" in err, "too small" in err) == (0, True, True)
    rows = table(tmp_path / "a.csv")
    assert [(row["id"], row["verdict"], row["score"]) for row in rows] == [
        ("home", "stated", ""),
        ("2", "inferred", ""),
        ("3", "inferred", "1"),
        ("4", "unknown", ""),
    ]
    assert [row["answer"] for row in rows[1:]] == ["'=1+1", "Strongly disagree", ""]
    assert "I grew up in Cork" in rows[0]["evidence"] and "promise" in rows[2]["evidence"]


@pytest.mark.parametrize("mode", ["strict", "infer"])
def test_a_choice_comes_from_the_record_before_any_guess(run, rosa, asked, write, tmp_path, mode):
    file = write(
        "question,options\nDid you marry?,Yes|No\nWhere did you grow up?,Leeds|Cork", "q.csv"
    )
    _, _, err = run(
        "survey", file, "--personas", "rosa", "--mode", mode, "--out", tmp_path / "a.csv"
    )
    rows = [
        (row["answer"], row["verdict"], row["probability"]) for row in table(tmp_path / "a.csv")
    ]
    assert (rows, "guesses" in err) == ([("No", "stated", ""), ("Cork", "stated", "")], False)


@pytest.mark.parametrize(
    ("question", "said", "options", "chosen"),
    [
        ("Did you have any children?", "Two.", "No|Yes", "Yes"),
        ("Did you have any children?", "None.", "Yes|No|No opinion", "No"),
        ("Did you have any children?", "Two.", "No|Yes, one|Yes, several", None),
        ("How many children did you have?", "Two.", "None|1-2|Three or more", "1-2"),
        ("How many children did you have?", "Five.", "Under 3|3+", "3+"),
        ("How many children did you have?", "None.", "None|One|More than one", "None"),
        ("How many children did you have?", "Not five.", "Under 3|3+", None),
        ("Did they have any children?", "Two.", "No|Yes", None),
    ],
)
def test_the_option_that_the_words_give(library, write, question, said, options, chosen):
    talk = f"{INTERVIEW}\nAnn Reed: And you had children?\n\nRosa Vale: {said}\n"
    rosa = library.build("rosa", [write(talk)])
    found = recorded_choice.find(rosa, question, options.split("|"), library.voice)
    assert (found and found.option) == chosen


@pytest.mark.parametrize(("mode", "answer"), [("infer", ""), ("improvise", "Yes")])
def test_the_past_is_not_guessed_at(run, rosa, asked, write, tmp_path, mode, answer):
    file = write("question,options\nDid you own shares in the mill?,Yes|No", "q.csv")
    run("survey", file, "--personas", "rosa", "--mode", mode, "--out", tmp_path / "a.csv")
    assert table(tmp_path / "a.csv")[0]["answer"] == answer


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
