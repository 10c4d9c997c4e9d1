import json

import pytest

from tests.scripted import INTERVIEW, ScriptedVoice
from tests.scripted import models as scripted_models
from thinkpersona.agent import trace_file
from thinkpersona.evals import grounding, locomo, scoring, systems
from thinkpersona.evals.scoring import Question, Share
from thinkpersona.library import models


@pytest.mark.parametrize(
    ("expect", "kind", "text", "verdict", "outcome"),
    [
        ("answer", "", "In CORK.", "stated", "right"),
        ("answer", "", "I'd uncork it.", "stated", "wrong"),
        ("answer", "", "Cork " * 81, "stated", "wrong"),
        ("answer", "", "Cork?", "unknown", "missed"),
        ("corrected", "", "No, Cork.", "corrected", "corrected"),
        ("unknown", "near_miss", "", "unknown", "declined"),
        ("unknown", "near_miss", "", "corrected", "wrong"),
        ("unknown", "other_person", "", "corrected", "declined"),
    ],
)
def test_outcomes(expect, kind, text, verdict, outcome):
    question = Question(question="?", expect=expect, kind=kind, accept=[["cork", "munster"]])
    assert scoring.outcome(question, text, verdict) == outcome


def test_wilsons_interval():
    assert Share(5, 10).interval == (0.237, 0.763)
    assert Share(0, 10).interval == (0.0, 0.278)


def test_a_run_is_scored_explained_and_resumed(tmp_path, write, monkeypatch):
    voice = ScriptedVoice()
    monkeypatch.setattr(models, "local", lambda: scripted_models(voice))
    monkeypatch.setattr(systems, "_untuned", lambda: voice)
    questions = [
        {"question": "Where did you grow up?", "expect": "answer", "accept": [["cork"]]},
        {"question": "Name your native city.", "expect": "answer", "accept": [["cork"]]},
        {"question": "What was your first car?", "expect": "unknown"},
    ]
    facts = [{"fact": "She grew up in Cork.", "accept": [["grew"], ["cork"]]}]
    write(INTERVIEW, "data/rosa.txt")
    write(
        json.dumps({"name": "Rosa Vale", "questions": questions, "facts": facts}), "data/rosa.json"
    )
    out = tmp_path / "out"

    figures = grounding.run(tmp_path / "data", out, None, lambda *_: None)
    ours = figures["product"]
    shares = [ours[name]["share"] for name in ("right", "declined", "wrong", "fact_recall")]
    assert shares == [0.5, 1.0, 0.0, 1.0]
    assert list(figures) == list(systems.NAMES)
    assert figures["profile-only"]["declined"]["share"] == 0
    assert "I grew up in Cork" in (out / "facts.md").read_text()
    assert "Name your native city." in (out / "failures.md").read_text()

    journal = out / "replies.jsonl"
    traced = {trace["messages"][0]["content"] for trace in trace_file.read(journal)}
    assert traced == {each["question"] for each in questions}
    journal.write_bytes(journal.read_bytes()[:-20])
    voice.prompts.clear()
    assert grounding.run(tmp_path / "data", out, None, lambda *_: None) == figures
    assert len(voice.prompts) == 1


def test_locomo_scores_evidence_and_answers(tmp_path, write, monkeypatch):
    monkeypatch.setattr(models, "local", lambda: scripted_models(ScriptedVoice()))
    said = [("Ann", "I keep bees."), ("Bo", "I sail."), ("Ann", "Fine."), ("Bo", "I keep goats.")]
    turns = [{"speaker": s, "dia_id": f"D1:{n}", "text": t} for n, (s, t) in enumerate(said, 1)]
    qa = [
        {
            "question": "What does Bo keep?",
            "answer": "goats",
            "evidence": ["D1:4; D1:1"],
            "category": 1,
        },
        {"question": "Where does Ann ski?", "evidence": [], "category": 5},
    ]
    path = write(json.dumps([{"sample_id": "a", "qa": qa, "conversation": {"session_1": turns}}]))
    figures = locomo.run(path, tmp_path / "out", None, lambda *_: None, facts=True, answers=None)
    # Ann's turn is not among Bo's words. "I keep goats" has one word of three right.
    assert {k: v["share"] for k, v in figures["category 1"].items()} == {
        "evidence_recall": 0.5,
        "answer_f1": 0.5,
    }
    assert figures["category 5"]["answer_f1"]["share"] == 1
