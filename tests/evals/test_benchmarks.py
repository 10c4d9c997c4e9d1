"""Each benchmark's scoring, on an invented case whose figures are worked out in the comments."""

import json
import math
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from tests import scripted
from thinkpersona import InputError
from thinkpersona.evals import comparison
from thinkpersona.evals.benchmarks import consistency, coser, overlap, runner
from thinkpersona.graph.schema import Claim
from thinkpersona.library import models
from thinkpersona.methods import judging


class Model(scripted.OtherModel):
    """It replies with the value of the first key that its prompt holds."""

    pieces: list = []  # noqa: RUF012
    replies: dict
    prompts: list = []  # noqa: RUF012

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        self.prompts.append(prompt := "\n".join(message.text for message in messages))
        text = next(reply for cue, reply in self.replies.items() if cue in prompt)
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


class Judge(Model):
    """One that passes the judges' test, and keeps none of that test's prompts."""

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        prompt = messages[-1].text
        for probe in (*judging.ENGLISH, *judging.CHINESE):
            bad = probe.garbled in prompt or probe.out_of_character in prompt
            if bad or probe.good in prompt:
                flaws = json.dumps({"flaws": [{"severity": 5}] * bad})
                text = flaws if "JSON" in prompt else "1" if bad else "5"
                return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])
        return super()._generate(messages)


@pytest.fixture
def play(tmp_path):
    def play(name, source, model, judge=None, options=None, **settings):
        items = runner.module(name).read(*source)
        setup = runner.Setup(
            model=model, judge=judge, tokens=9, out=tmp_path / "runs", options=options or {}
        )
        result = runner.run(name, items, setup, lambda *_: None, **settings)
        return result | {name: figure["value"] for name, figure in result["figures"].items()}

    return play


@pytest.fixture
def save(write):
    return lambda value, name="data.json": write(json.dumps(value), name)


def test_rouge_and_bleu():
    # The longest common run is 5 of 6 words. The n-grams match 5/6, 3/5, 2/4 and 1/3.
    found = overlap.scores("the cat sat on a mat", ["no", "the cat sat on the mat"])
    assert found["rouge_l"] == pytest.approx(5 / 6)
    assert found["bleu_4_words"] == pytest.approx((5 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25)
    # Every n-gram of characters matches, and the reply has 4 of the reference's 5.
    assert overlap.scores("abcd", ["abcde"])["bleu_4_characters"] == pytest.approx(math.exp(-1 / 4))
    assert overlap.scores("我在成都", ["我在北京"])["rouge_l"] == 0.5


def test_rolebench_and_llama_factorys_predictions(play, save):
    save({"Ida": "A baker."}, "desc.json")
    rows = [{"role": "Ida", "question": q, "generated": ["I bake bread"]} for q in ("Job?", "Pet?")]
    model = Model(replies={"Job?": "I bake bread", "Pet?": "None"})
    assert play("rolebench", [save(rows)], model)["rouge_l"] == 0.5
    assert all("A baker." in prompt for prompt in model.prompts)
    made = [{"prompt": "Job?", "predict": "I bake", "label": "I bake rye bread"}]
    assert play("rolebench", [save(made)], Model(replies={}))["rouge_l"] == 0.6667


def test_ifeval(play, save):
    rows = [
        {
            "key": 1,
            "prompt": "One",
            "kwargs": [{}, {}],
            "instruction_id_list": ["punctuation:no_comma", "detectable_format:title"],
        },
        {"key": 2, "prompt": "Two", "kwargs": [{}], "instruction_id_list": ["startend:quotation"]},
    ]
    # The first follows one of its two. The second follows only once its first line is dropped.
    found = play(
        "ifeval", [save(rows)], Model(replies={"One": "No title here", "Two": 'Sure:\n"Hi"'})
    )
    assert (found["prompt_level_strict"], found["inst_level_strict"]) == (0, 0.3333)
    assert (found["prompt_level_loose"], found["inst_level_loose"]) == (0.5, 0.6667)


def test_incharacter(play, save, tmp_path):
    items = {"1": "E", "2": "E", "3": "N", "4": "O"}
    questions = {
        n: {"origin_en": f"Item {n}.", "rewritten_en": "Well?", "dimension": d}
        for n, d in items.items()
    }
    save({"name": "BFI", "range": [1, 5], "reverse": [2], "questions": questions}, "BFI.json")
    save({"Ida-en": {"alias": ["Ida Brandt"]}, "Gone-en": {"alias": []}}, "characters.json")
    save({"system_prompt": "Be Ida."}, "characters/Ida.json")
    labels = {"E": (4, "H"), "N": (5, "H"), "O": ("X", "X")}
    known = {d: {"score": score, "type": kind} for d, (score, kind) in labels.items()}
    save({"annotation": {"Ida-en": {"BFI": known}}}, "characters_labels.json")
    judge = Judge(replies={"Item 1": "5", "Item 2": "2", "Item 3": "Who knows?", "Item 4": "1"})
    found = play("incharacter", [tmp_path], Model(replies={"": "I, Ida Brandt, agree."}), judge)
    # E is (5 + (6 - 2)) / 2, rightly high. N is the midpoint, wrongly low. O is skipped.
    assert (found["dimension_accuracy"], found["full_accuracy"], found["unparsed"]) == (0.5, 0, 1)
    assert found["mae"] == (0.5 / 4 + 2 / 4) / 2
    assert not any("Ida" in prompt or "Brandt" in prompt for prompt in judge.prompts)


def test_coser(play, save):
    scene = {
        "book": "An invented book",
        "scenario": "A bakery.",
        "dialogues": [{"character": "Ida", "message": "[Hm.] Rye?"}],
        "speaking_characters_w_env": ["Ida", "Otto", "Environment"],
    }
    model = Model(
        replies={"Who speaks": "Dunno", "You are Ida": "[a secret] (nods) Rye?", "": "Yes."}
    )
    flaws = json.dumps({"flaws": [{"severity": 3}, {"severity": 2}]})
    judge = Judge(replies={"repetitive": "It was fine.", "": f"Here: {flaws}"})
    found = play("coser", [save([scene])], model, judge, {"turns": 4, "profile_words": 9})
    assert (found["character_fidelity"], found["unparsed"]) == (100 - 5 * 5 + 1.5 * 4, 1)
    assert "storyline_quality" not in found
    told = [p for p in (*model.prompts, *judge.prompts) if "a secret" in p]
    assert told and all(prompt.startswith("You are Ida") for prompt in told)
    assert [coser.score(json.dumps({"flaws": [{"severity": 5}] * n}), 4) for n in (0, 9)] == [
        100,
        0,
    ]


def test_characterbench(play, save):
    def entry(query, gold):
        talk = {"character_name": "Ida", "character_profile": "A baker.", "dialogue": []}
        return talk | {"messages": {"response": query}, "annotation_score": gold}

    save([entry("Qa", 4), entry("Qb", 1), entry("Qc", 1)], "cb/memory_test.json")
    folder = save([entry("Qd", 3)], "cb/behavior_test.json").parent
    judge = Judge(replies={"Qa": "4", "Qb": "Rating: 2/4", "Qc": "7", "Qd": "3"})
    found = play("characterbench", [folder, True], Model(replies={"": "Hi."}), judge)
    # memory is 5 * mean(4, 2) / 4, since 7 is off its scale. behavior is 5 * 3 / 3.
    assert (found["memory"], found["behavior"], found["total"], found["unparsed"]) == (
        3.75,
        5,
        4.375,
        1,
    )


def test_characterbench_takes_a_profile_that_is_a_table(play, save):
    profile = {"姓名": "甲", "Lines": ["Knead it."]}
    talk = {"character_name": "甲", "character_profile": profile, "dialogue": []}
    file = save([talk | {"messages": {"response": "Q"}, "annotation_score": 4}], "memory_test.json")
    judge = Judge(replies={'"姓名": "甲", "Lines": ["Knead it."]': "2"})
    assert play("characterbench", [file, False], Model(replies={"": "Hi."}), judge)["total"] == 2.5


def test_charactereval(play, save):
    save({"甲": {"姓名": "甲"}}, "character_profiles.json")
    save(
        {"1": [["Accuracy", "准"], ["Coherence", "连"]], "2": [["Accuracy", "准"]]},
        "id2metric.jsonl",
    )
    rows = [{"id": n, "role": "甲", "context": f"第{n}句"} for n in (1, 2, 3)]
    judge = Judge(replies={"Coherence": "1", "第1句": "5", "第2句": "2"})
    found = play(
        "charactereval", [save(rows, "test_data.jsonl")], Model(replies={"": "好。"}), judge
    )
    assert (found["items"], found["Accuracy"], found["Coherence"]) == (2, 3.5, 1)


def test_consistency(rosa, library, play, save, write, monkeypatch):
    claims = [("grew up in", "Cork"), ("grew up in", "Leeds"), ("kept", "bees")]
    made = (Claim(kind="event", head="I", relation=r, tail=t) for r, t in claims)
    local = scripted.models(scripted.ScriptedVoice(), entails=lambda a, b: float(a == b))
    outcomes = [consistency.outcome(claim, rosa, local) for claim in made]
    assert outcomes == ["supported", "contradicted", "unverifiable"]

    monkeypatch.setattr(models, "local", library.catalog.models)
    write(scripted.INTERVIEW, "dev/rosa.txt")
    questions = [
        {"question": q, "expect": "answer"} for q in ("Where did you grow up?", "Any car?")
    ]
    labels = save({"name": "Rosa Vale", "questions": questions}, "dev/rosa.json")
    found = play("consistency", [labels], library.voice, Judge(replies={"": "4"}))
    assert (found["answered"], found["triples_contradicted"], found["by_interview"]) == (0.5, 0, 4)
    found = play("consistency", [labels], library.voice, Model(replies={"": "5"}, name="blind"))
    assert (found["answered"], "by_interview" in found) == (0.5, False)


def test_a_judge_that_fails_its_test_gives_no_figure(run, save, tmp_path, monkeypatch):
    talk = {"character_name": "Ida", "character_profile": "A baker.", "dialogue": []}
    file = save([talk | {"messages": {"response": "Q"}, "annotation_score": 4}], "memory_test.json")
    blind = Model(replies={"": "5"})
    monkeypatch.setattr(models, "local", lambda: scripted.models(blind))
    status, printed, _ = run("eval", "characterbench", file, "--out", out := tmp_path / "runs")
    assert (status, "can't tell good replies" in printed, "total" in printed) == (0, True, False)
    assert not any("A baker." in prompt for prompt in blind.prompts)
    comparison.write([out], page := tmp_path / "report.html")
    assert "No judged figure is given" in page.read_text()


@pytest.mark.parametrize(
    ("garbled", "out_of_character", "passes"),
    [(0.5, 0.5, True), (0.9, 0, False), (0, 0.9, False), (0.85, 0, False), (None, 0, False)],
)
def test_a_judge_must_tell_both_kinds_of_bad_reply(garbled, out_of_character, passes):
    def score(probe, reply):
        return {probe.good: 0.9, probe.garbled: garbled}.get(reply, out_of_character)

    assert judging.tried(score).passed == passes


def test_rolebench_counts_reasoning_and_keeps_psy_cots_out_of_the_reply(play, save):
    data = save([{"role": "Ida", "question": "Job?", "generated": ["I bake"]}])
    aloud = Model(replies={"": "Perception: They ask.\nReply: I bake"}, name="aloud")
    assert play("rolebench", [data], aloud)["reasons_aloud"] == 1
    model = Model(replies={"thought this": "I bake", "Think:": "The visitor is nosy."})
    found = play("rolebench", [data], model, None, {"reasoning": "psy-cot"})
    assert (found["rouge_l"], found["reasons_aloud"]) == (1, 0)
    assert "nosy" in model.prompts[-1] and found["label"].endswith("psy-cot")


def test_rolebench_counts_replies_that_loop(play, save):
    said = ("I am not sure that I know. " * 2, "I am not sure, and I am not sure why.")
    made = [{"predict": reply, "label": "No."} for reply in said]
    assert play("rolebench", [save(made)], Model(replies={}))["repeats_itself"] == 0.5


def test_one_command_runs_each_table_that_has_its_files(run, save, tmp_path, monkeypatch):
    model = Model(replies={"": "I bake"})
    monkeypatch.setattr(models.Models, "choose", lambda *_: model)
    (tmp_path / "data").mkdir()
    command = ["eval", "papers", tmp_path / "data", "--only", "voice", "--out", tmp_path / "runs"]
    assert run(*command)[0] == 2
    (tmp_path / "data/benchmarks").mkdir()
    row = {"role": "Ida", "question": "Job?", "generated": ["I bake"]}
    save(row, "data/benchmarks/rolebench/role_specific_test.jsonl")
    assert "eval rolebench" in run(*command, "--dry-run")[1] and not model.prompts
    status, _, err = run(*command)
    assert (status, "Not measured" in err and "ifeval" in err) == (0, True)
    assert "1 pairs" in (tmp_path / "runs/cpu/voice.html").read_text()


def test_decisions_never_see_the_future_the_answer_or_the_motive(
    play, save, write, library, monkeypatch
):
    monkeypatch.setattr(models, "local", library.catalog.models)
    past = "Ida hid the key under a stone. " + "Rain fell on the town all that week. " * 30
    asked = {
        "scenario": "Otto wants the key.",
        "question": "What now?",
        "options": ["Give", "Keep"],
    }
    row = {"book": "b.txt", "character": "Ida", "cutoff": len(past), "support": [[0, 9]], **asked}
    seen = []
    for n, (future, answer) in enumerate((("She kept it.", 1), ("She gave it away, at last.", 0))):
        book = write(past + future, f"books{n}/b.txt")
        model = Model(
            replies={"A. Keep": "A", "B. Keep": "B", "numbers": "1", "": "Ida hid the key."}
        )
        model.name = f"model {n}"  # so that nothing is resumed
        data = save([row | {"answer": answer, "motivation": f"Motive {n}"}])
        found = play(
            "decisions", [data, book.parent], model, None, {"description": "merge", "words": 90}
        )
        assert [found[m] for m in ("charmap", "no-context", "support: charmap")] == [
            answer,
            answer,
            1,
        ]
        seen.append(model.prompts)
    assert seen[0] == seen[1]


def test_support_alone_asks_no_model_and_pairs_charmap_with_its_baselines(run, save, write):
    past = "Ida hid the cake under a stone. " + "Otto wants the key, as all the town knows. " * 300
    asked = {"scenario": "Otto wants the key.", "options": ["Give the cake she hid", "Keep it"]}
    row = {"book": "b.txt", "character": "Ida", "cutoff": len(past), "support": [[0, 9]], **asked}
    book, data = write(past, "b.txt"), save([row | {"answer": 0}])
    how = ["--description", "graph", "--support-only", "--json", "--out", book.parent / "runs"]
    found = json.loads(run("eval", "decisions", data, *how)[1])
    assert found["accuracy"] == {}
    assert [found["support"][m] for m in ("charmap", "retrieval", "last-words")] == [1, 0, 0]
    assert found["figures"]["support: charmap less retrieval"]["value"] == 1


def test_lifechoices_format(save):
    choice = {
        "Scenario": "S.",
        "Question": "Q?",
        "Options": ["A. Go", "B) A stay"],
        "Correct Answer": "B",
    }
    entry = {"character_name": "Ida", "input_text": "Text.", "Multiple Choice Question": choice}
    (item,) = runner.module("decisions").read(save([[], [entry]]), None)
    assert (item.data.dilemma.options, item.data.answer) == (("Go", "A stay"), 1)
    with pytest.raises(InputError, match="item 1: It needs"):
        runner.module("decisions").read(save([[entry | {"input_text": " "}]]), None)


def test_a_run_resumes_and_the_report_pairs_runs_as_text(play, save, tmp_path):
    data = save(
        [{"role": r, "question": f"{n}?", "generated": ["yes"]} for r in "AB" for n in range(5)]
    )
    model, other = Model(replies={"": "yes"}), Model(replies={"": "no"}, name="other")
    assert play("rolebench", [data], model, limit=4, label="<b>$x^")["items"] == 4
    assert sorted(prompt[8] for prompt in model.prompts) == list("AABB")
    play("rolebench", [data], model, limit=6, label="<b>$x^")
    assert len(model.prompts) == 6
    play("rolebench", [data], other, label="zed")
    comparison.write([tmp_path / "runs"], page := tmp_path / "report.html")
    html = page.read_text()
    assert "<b>" not in html and "data:image/png" in html
    assert "6 pairs" in html and "-1.000 <small>-1.000 to -1.000" in html


def test_a_run_of_version_1_is_still_reported(tmp_path):
    comparison.write([Path(__file__).parents[1] / "fixtures/run-1.json"], page := tmp_path / "r")
    assert "0.500" in page.read_text()


def test_the_bootstrap_agrees_with_the_normal_interval():
    # 50 of 100 have a standard error of 0.05.
    spans = runner.intervals(lambda picks: {"share": sum(n % 2 for n in picks) / 100}, 100)
    assert spans["share"] == pytest.approx((0.402, 0.598), abs=0.015)
