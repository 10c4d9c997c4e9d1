import csv
import json

import pytest

from thinkpersona.evals import own

SHEET = """\
Question;Expect;Accept;Reject;Tool;Persona;Notes
Where did you grow up?;Answer;munster|cork;;recall;;from the top
Who ran the mill?;;Haskell;boss;;Rosa
=What was your first car?;answer
Did you sail?;unknown;;;;tom
"""


def test_a_built_persona_is_scored_and_each_failure_listed(run, rosa, write, tmp_path):
    labels, out = write(SHEET, "labels.csv"), tmp_path / "results.csv"
    status, printed, err = run("eval", "persona", "rosa", labels, "--out", out)
    assert (status, "not scored: notes" in err) == (0, True)
    assert "Failed (holds boss): rosa: Who ran the mill?" in printed
    assert "labels.csv, line 5): Did you sail?" in printed
    with out.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["outcome"], row["fault"]) for row in rows] == [
        ("passed", ""),
        ("failed", "holds boss"),
        ("failed", "unknown, not answer"),
        ("unmatched", ""),
    ]
    assert rows[2]["question"] == "'=What was your first car?"


def test_traces_meet_their_labels_by_words_and_by_what_came_before(run, rosa, write, tmp_path):
    file, source = tmp_path / "traces.jsonl", "Where did you say that?"
    typed = f"where did you GROW up\n{source}\nWho ran the mill?\n{source}\nHello!"
    run("chat", "rosa", "--trace", file, typed=typed)
    labels = [
        {"question": "Where did you grow up?", "accept": [["cork"], ["Leeds"]]},
        {"question": source, "history": ["Who ran the mill?"], "accept": "Haskell"},
        {"question": source, "accept": "Cork"},
        {"question": "Never asked?", "expect": "unknown"},
    ]
    report = json.loads(run("eval", "traces", file, write(json.dumps(labels)), "--json")[1])
    assert [row["fault"] for row in report["failures"]] == ["lacks Leeds"]
    assert [row["question"] for row in report["unmatched"]] == ["Never asked?"]
    passed = report["figures"]["passed"]
    assert (passed["hits"], passed["of"], report["unlabelled"]) == (2, 3, 2)

    status, printed, err = run("eval", "traces", file, write(json.dumps(labels[3:])))
    assert (status, "Never asked?" in printed, "No label matched" in err) == (2, True, True)


def test_every_form_of_labels_says_the_same(write):
    label = {"question": "Where?", "accept": [["cork", "munster"], [1931]], "history": ["Hi", "So"]}
    files = [
        write("question,accept,history\nWhere?,cork | munster; 1931,Hi|So\n", "a.csv"),
        write(json.dumps(label), "a.jsonl"),
        write(json.dumps({"name": "Rosa", "questions": [label]}, indent=2), "a.json"),
    ]
    first, *others = (list(own.read(file).values()) for file in files)
    assert (others, first[0].accept) == ([first, first], [["cork", "munster"], ["1931"]])


@pytest.mark.parametrize(
    ("sheet", "out", "cause"),
    [
        ("question,expected\nWhere?,unknown", "out.csv", "line 2: expect: Field required"),
        ("question,expect\nWhere?,yes", "out.csv", "line 2: expect: Input should be 'answer'"),
        ("question,expect\n", "out.csv", "holds no labels"),
        ("question,expect\nWhere?,unknown", "labels.csv", "another file's name"),
    ],
)
def test_mistakes_are_refused_before_anything_is_asked(run, write, tmp_path, sheet, out, cause):
    labels = write(sheet, "labels.csv")
    status, _, err = run("eval", "persona", "nobody", labels, "--out", tmp_path / out)
    assert (status, cause in err, labels.read_text()) == (2, True, sheet)
