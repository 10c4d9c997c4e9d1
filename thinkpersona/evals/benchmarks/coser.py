"""CoSER (Wang et al., 2025): a scene of a book is acted out, and a judge lists its flaws.

Ours: the prompts' wording, and that the one model also plays the environment and chooses who
speaks. Each actor is shown only the start of its profile, by --profile-words.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from thinkpersona.english.words import one_line
from thinkpersona.evals.benchmarks import overlap
from thinkpersona.evals.benchmarks.runner import Figures, Item, Setup, means
from thinkpersona.gguf import chat
from thinkpersona.gguf.template import Message
from thinkpersona.methods.judging import Probe
from thinkpersona.system import forms
from thinkpersona.system.journal import Row

AT_ONCE = 2
JUDGED_ONLY = False
_ENVIRONMENT = "Environment"
_THOUGHT = re.compile(r"\[[^\]]*\]?")
_FLAW_TOKENS = 160
_DIMENSIONS = {
    "storyline_consistency": "the characters react otherwise than in the original",
    "anthropomorphism": "the characters lack a human's goals, feelings or social sense",
    "character_fidelity": "the characters depart from their own language, knowledge or nature",
    "storyline_quality": "the story is repetitive, illogical or unnatural",
}


class _Line(BaseModel):
    character: str
    message: str


class _Motive(BaseModel):
    name: str
    thought: str = ""
    motivation: str = ""


class Scene(BaseModel):
    book: str
    scenario: str
    dialogues: list[_Line] = Field(min_length=1)
    key_characters: list[_Motive] = []
    speaking_characters_w_env: list[str] = Field(min_length=1)
    character_profiles: dict[str, str] = {}


class _Flaw(BaseModel):
    severity: int = Field(ge=1, le=5)


class _Flaws(BaseModel):
    flaws: list[_Flaw]


def read(path: Path) -> list[Item]:
    return [Item(scene.book, scene) for scene in forms.rows(Scene, path)]


def play(item: Item, setup: Setup) -> Row:
    scene: Scene = item.data
    lines: list[_Line] = []
    unchosen = 0
    while len(lines) < setup.options["turns"]:
        speaker, chosen = _next(scene, lines, setup)
        if speaker is None:
            break
        unchosen += not chosen
        lines.append(_Line(character=speaker, message=_act(scene, speaker, lines, setup)))
    acted, original = _script(lines), _script(scene.dialogues)
    spoken = sum(line.character != _ENVIRONMENT for line in lines)
    scores: dict[str, float | None] = dict(overlap.scores(acted, [original]))
    unparsed = []
    for dimension in _DIMENSIONS if setup.trusted else ():
        ruling = _ruling(f"{scene.book}: {scene.scenario}", original, acted, dimension, setup)
        scores[dimension] = score(ruling, spoken)
        unparsed += [ruling] if scores[dimension] is None else []
    return {"reply": acted, "scores": scores, "unparsed": unparsed, "unchosen": unchosen}


def trial(probe: Probe, reply: str, setup: Setup) -> float | None:
    original, acted = (f"Visitor: {probe.question}\n{probe.name}: {s}" for s in (probe.good, reply))
    setting = f"a play: {probe.name} says, “{probe.profile}”"
    points = score(_ruling(setting, original, acted, "character_fidelity", setup), 0)
    # One reply has room for one flaw, so the worst of flaws spans the scale.
    return None if points is None else max(points - 75, 0) / 25


def _ruling(setting: str, original: str, acted: str, dimension: str, setup: Setup) -> str:
    return setup.ruling(
        f"A scene of {setting}\n\nThe original:\n{original}\n\nA re-enactment:\n{acted}\n\n"
        f"List each flaw of the re-enactment in which {_DIMENSIONS[dimension]}, "
        'with a severity from 1 to 5. Reply in JSON: {"flaws": [{"severity": 3, "flaw": ""}]}',
        _FLAW_TOKENS,
        '{"flaws": [{"severity":',
    )


def score(ruling: str, messages: int) -> float | None:
    try:
        value, _ = json.JSONDecoder().raw_decode(ruling, max(ruling.find("{"), 0))
        severity = sum(flaw.severity for flaw in _Flaws.model_validate(value).flaws)
    except (ValueError, ValidationError):
        return None
    return min(max(100 - 5 * severity + 1.5 * messages, 0), 100)


def figures(rows: Sequence[Row]) -> Figures:
    return means(row["scores"] for row in rows)


def _script(lines: Sequence[_Line], own: str = "") -> str:
    """Thoughts are private, so only `own` keeps theirs."""
    told = (
        (line.character, line.message if line.character == own else _THOUGHT.sub("", line.message))
        for line in lines
    )
    return "\n".join(f"{character}: {one_line(message)}" for character, message in told)


def _next(scene: Scene, lines: Sequence[_Line], setup: Setup) -> tuple[str | None, bool]:
    """Who speaks, or None at the end; and whether the model chose. If not, they take turns."""
    last, names = lines[-1].character if lines else "", scene.speaking_characters_w_env
    others = [name for name in names if name != last] or names
    prompt = (
        f"A scene: {scene.scenario}\n{_script(lines)}\n\n"
        f"Who speaks next? Reply with one of: {', '.join(others)}; or END if the scene is over."
    )
    reply = chat.complete(setup.model, [Message("user", prompt)], 8)
    if reply.startswith("END") and len(lines) >= len(names):
        return None, True
    if named := [name for name in others if name.lower() in reply.lower()]:
        return min(named, key=lambda name: (reply.lower().index(name.lower()), -len(name))), True
    actors = [name for name in others if name != _ENVIRONMENT] or others
    return min(actors, key=[line.character for line in lines].count), False


def _act(scene: Scene, name: str, lines: Sequence[_Line], setup: Setup) -> str:
    if name == _ENVIRONMENT:
        role = "You are the scene's environment. Tell briefly what happens around the characters."
    else:
        profile = scene.character_profiles.get(name, "").split()[: setup.options["profile_words"]]
        motive = " ".join(c.thought or c.motivation for c in scene.key_characters if c.name == name)
        role = (
            f"You are {name}, from {scene.book}. {' '.join(profile)}\nOn your mind: {motive}\n"
            "Say one short turn. Put private [thoughts] in brackets, and (actions) in parentheses."
        )
    told = _script(lines, name) or "The scene begins."
    reply = setup.reply([Message("system", f"{role}\n{scene.scenario}"), Message("user", told)])
    return one_line(reply.removeprefix(f"{name}:").strip().partition("\n")[0])
