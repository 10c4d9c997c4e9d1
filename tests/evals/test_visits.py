import json

import pytest

from tests.scripted import INTERVIEW
from thinkpersona import Citation, Library, Reply
from thinkpersona.evals import systems, visits

CORK = [INTERVIEW.index("I grew up in Cork"), INTERVIEW.index("I was born")]


def reply(question, text="In Cork.", verdict="stated", span=CORK):
    cited = Citation(source="rosa.txt", start=span[0], end=span[1], quote="Cork", speaker=None)
    return Reply(question=question, text=text, verdict=verdict, citations=[cited])


@pytest.mark.parametrize(
    ("expect", "kind", "said", "fault"),
    [
        ("answer", "", {}, None),
        ("corrected", "", {}, None),
        ("answer", "", {"span": [0, CORK[0]]}, "cites none of the evidence"),
        ("answer", "", {"text": "I'd uncork it."}, "lacks the labelled words"),
        ("answer", "", {"text": "Cork and LEEDS."}, "holds rejected words"),
        ("answer", "", {"text": "Cork " * 121}, "too long"),
        ("answer", "", {"span": [0, 3001]}, "cites too much"),
        ("answer", "", {"verdict": "unknown"}, "unknown, not answer"),
        ("chat", "", {"verdict": "chat"}, None),
        ("chat", "", {"verdict": "unknown"}, "unknown, not chat"),
        ("unknown", "", {"verdict": "corrected"}, "corrected, not unknown"),
        ("unknown", "attribution", {"verdict": "corrected"}, None),
        ("unknown", "attribution", {}, "stated, not unknown"),
        ("corrected", "attribution", {"verdict": "unknown"}, None),
    ],
)
def test_what_fits(expect, kind, said, fault):
    labels = {"spans": [CORK], "accept": [["cork"]], "reject": ["leeds"]}
    turn = visits.LabelledTurn(say="?", expect=expect, kind=kind, **labels)
    assert visits.fault(turn, reply("?", **said)) == fault


def test_a_run_keeps_history_and_is_reported_and_resumed(run, write, tmp_path, monkeypatch):
    heard = []

    def system(message, history):
        heard.append([*(earlier.question for earlier in history), message])
        return reply(message, verdict="chat" if message == "hi" else "stated")

    monkeypatch.setattr(systems, "system", lambda *_: system)
    where = {"say": "Where from?", "kind": "specific", "expect": "answer", "spans": [CORK]}
    talk = [{"say": "hi", "expect": "chat"}, where, {"say": "Your car?", "expect": "unknown"}]
    labels = write(json.dumps({"visits": [talk], "life": [where]}), "visits/rosa.json").parent
    write(json.dumps({"name": "Rosa Vale", "year": 1985}), "texts/rosa.json")
    out = tmp_path / "out"
    command = ["eval", "visits", labels, "--out", out, "--no-facts"]
    assert "Give --texts" in run(*command)[2]

    command += ["--texts", write(INTERVIEW, "texts/rosa.txt").parent]
    assert "product: visits" not in run(*command, "--only", "life")[1]
    figures = json.loads(run(*command, "--json")[1])["product"]
    counts = [figures["visits"][name] for name in ("fits", "off", "answerable_fits")]
    assert [(count["hits"], count["of"]) for count in counts] == [(2, 3), (1, 3), (1, 1)]
    assert figures["life"]["kinds"]["specific"]["fits"]["share"] == 1
    assert heard == [["Where from?"], *([turn["say"] for turn in talk[:n]] for n in (1, 2, 3))]
    assert Library(out).open("rosa").runtime.summary()["facts"] == 0
    assert (out / "replies.md").read_text().count("“Cork”") == 4
    assert (out / "failures.md").read_text().count("## Off") == 1

    journal = out / "replies.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    assert json.loads(run(*command, "--json")[1])["product"] == figures
    assert heard[4:] == heard[3:4]
