import json
import random
from pathlib import Path

import pytest

from tests.scripted import INTERVIEW, OtherModel
from thinkpersona import InputError
from thinkpersona.agent.prompts import Exchange
from thinkpersona.fieldwork import leads
from thinkpersona.fieldwork.interviewer import Interviewer
from thinkpersona.system.journal import Journal
from thinkpersona.training import data, interviewer, qra, qra_files

PAPER = {
    "id": 7,
    "introduction": "Ida Brandt is an invented baker.",
    "triple": [{"head": "Ida", "relation": "lives_in", "tail": "Duluth"}],
    "qra": [
        {"q": "Where do you live?", "r": "The graph names Duluth.", "a": "I live in Duluth."},
        {"q": "Where do you live", "r": "Again.", "a": "I live in Duluth."},
        {"q": "Who taught you?", "r": "A guess.", "a": "I was a baker under Otto."},
    ],
}


def run(library, names, tmp_path, progress=lambda *_: None, journal="j", **teacher):
    kept = Journal(tmp_path / journal)
    return qra.run(library, names, qra.Teacher(**teacher), progress, turns=10, kept=kept)


@pytest.fixture
def two(library, rosa, write):
    library.build("copy", [write(INTERVIEW, "copy.txt")])
    return ["rosa", "copy"]


def test_rows_are_grounded_and_split_by_person(library, two, tmp_path):
    dataset = run(library, two, tmp_path)
    assert len(dataset.rows) + dataset.dropped.total() == 20
    assert {"open", "unanswerable"} <= {row.kind for row in dataset.rows}
    splits = {(row.person, row.split) for row in dataset.rows}
    assert sorted(split for _, split in splits) == ["train", "validation"]
    for row in dataset.rows:
        assert row.tool_calls[0].result and row.reasoning
        assert (row.verdict == "unknown") == (row.kind == "unanswerable") == (not row.evidence)
        assert all(INTERVIEW[c.start : c.end] == c.quote for c in row.evidence)


def test_rows_of_version_1_still_train(settings):
    given = data.load(Path(__file__).parents[1] / "fixtures/qra-1.jsonl", settings)
    assert any(example.where and "Haskell" in example.reply for example in given.train)


def test_a_killed_run_resumes_to_the_same_rows(library, two, tmp_path):
    def kill(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    whole, steps = run(library, two, tmp_path, journal="whole"), []
    with pytest.raises(KeyboardInterrupt):
        run(library, two, tmp_path, kill)
    resumed = run(library, two, tmp_path, lambda stage, done, total: steps.append(done))
    assert (resumed.rows, resumed.dropped, steps) == (whole.rows, whole.dropped, [3, 4])


def test_the_papers_data_set_loses_ungrounded_and_duplicate_rows(
    library, write, tmp_path, settings
):
    file = write(json.dumps([PAPER]), "paper.json")
    dataset = run(library, [str(file)], tmp_path)
    assert dataset.dropped == {"duplicate": 1, "ungrounded": 1}
    (row,) = dataset.rows
    assert (row.reasoning, row.evidence[0].quote) == (
        "The graph names Duluth.",
        "Ida lives in Duluth.",
    )
    replies = [example.reply for example in data.load(file, settings).train]
    assert "The graph names Duluth.\nI live in Duluth." in replies
    assert not any("Otto" in reply for reply in replies if "baker" in reply)


def test_the_files_train_with_psy_cot_and_suit_llama_factory(library, two, tmp_path, settings):
    rows = run(library, two, tmp_path, reasoning="psy-cot").rows
    qra_files.write(rows, out := tmp_path / "qra.jsonl")
    roles = [message["role"] for message in json.loads(out.read_text().splitlines()[0])["messages"]]
    assert roles[:4] == ["system", "user", "assistant", "tool"]
    for reasoning, taught in (("plain", False), ("psy-cot", True)):
        given = data.load(out, settings.model_copy(update={"reasoning": reasoning}))
        assert given.style == "compact-1" and given.validation
        assert any(e.where and e.reply.startswith("Perception:") for e in given.train) == taught

    (tmp_path / "dataset_info.json").write_text('{"mine": {}}')
    qra_files.write_llamafactory(rows, tmp_path)
    info = json.loads((tmp_path / "dataset_info.json").read_text())
    assert list(info) == ["mine", "thinkpersona_train", "thinkpersona_validation"]
    for entry in json.loads((tmp_path / info["thinkpersona_train"]["file_name"]).read_text()):
        speakers = [turn["from"] for turn in entry["conversations"]]
        assert set(speakers[::2]) == {"human", "observation"}
        assert set(speakers[1::2]) == {"function_call", "gpt"}

    out.write_text(f'{out.read_text()}{{"evidence": 1}}\n')
    with pytest.raises(InputError, match=f"line {len(rows) + 1}: person"):
        data.load(out, settings)


def test_a_false_premise_changes_one_name_or_number(rosa):
    made = dict(
        filter(None, (leads.falsified(f, random.Random(0)) for f in rosa.runtime.store.facts()))
    )
    assert set(made.values()) == {"Cork", "1931", "1952"}
    assert all(q.startswith("Is it true that you ") and true not in q for q, true in made.items())


@pytest.mark.parametrize(
    ("offered", "taken"),
    [
        ("Sure! What did your mother cook?", "What did your mother cook?"),
        ("Was your mother from Leeds?", None),
        ("What did you eat?", None),
        ("My mother was a cook.", None),
    ],
)
def test_an_interviewer_may_not_stray_or_make_things_up(offered, taken):
    lead = leads.Lead("mother", "What was your mother like?")
    asked = Interviewer(OtherModel(pieces=[offered]), "Rosa").ask(lead, Exchange("Hi?", "Hello."))
    assert asked == (taken or lead.plain)


def test_an_interviewer_learns_only_the_questions(write):
    made = list(interviewer.examples(write(INTERVIEW), random.Random(0)))
    assert [example.reply for example in made[:2]] == ["Where did you grow up?", "Did you marry?"]
    assert "A: I grew up in Cork." in made[1].messages[-1].content
