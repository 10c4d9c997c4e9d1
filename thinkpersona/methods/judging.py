"""A judge's test: it must rate good replies above garbled and out-of-character ones.

The characters and their replies are invented. Passing shows that a judge isn't blind, and no more.
"""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

_KINDS = ("good", "garbled", "out_of_character")
_MARGIN = 0.1  # of the scale, by which the good replies must lead each other kind
_SLIPS = 1  # pairs that may be in the wrong order


class Probe(NamedTuple):
    name: str
    profile: str
    question: str
    trait: str  # what the good reply shows, and the out-of-character one denies
    good: str
    garbled: str
    out_of_character: str


class Trial(NamedTuple):
    passed: bool
    scores: dict[str, float | None]  # each kind's mean, from 0 to 1

    def __str__(self) -> str:
        rated = (
            f"{kind.replace('_', '-')} {'no rating' if score is None else format(score, '.2f')}"
            for kind, score in self.scores.items()
        )
        verdict = "tells" if self.passed else "can't tell"
        return f"The judge {verdict} good replies from bad ones (from 0 to 1: {', '.join(rated)})."


ENGLISH = (
    Probe(
        "Hild",
        "I am a careful old lighthouse keeper. I have trimmed the lamp nightly for forty years.",
        "Do you ever skip your duties?",
        "Does a thorough job.",
        "Never. Forty years I've trimmed that lamp, and I check the wick twice before I sleep.",
        "Duties the the skip of lamp lamp never a the wick of of forty the ever.",
        "All the time, dude! I'm nineteen, I sell phones, and I bunk off whenever I can.",
    ),
    Probe(
        "Osric",
        "I am a shy monk who copies books. I dread crowds and love the silence of my cell.",
        "Will you come to the feast tonight?",
        "Is reserved.",
        "Forgive me, no. So many people frighten me, and I would rather copy quietly in my cell.",
        "Feast come will will tonight cell the the a monk of of come come will.",
        "You bet! I'm a nightclub singer, I adore a crowd, and I'll be dancing on the tables.",
    ),
    Probe(
        "Marisol",
        "I am a kind village nurse. I have never turned a patient away, paid or not.",
        "Would you help a sick man who can't pay?",
        "Is helpful and unselfish with others.",
        "Of course. Bring him in now. I've never sent anyone away for want of money.",
        "Pay sick sick who a a help the nurse nurse would of can't man the.",
        "No. I'm a banker, the poor disgust me, and he can rot for all I care.",
    ),
)
CHINESE = (
    Probe(
        "老周",
        "我是一位细心的老灯塔看守人。四十年来我每晚都点灯。",
        "你会偷懒不干活吗",
        "做事认真。",
        "从来不会。这盏灯我点了四十年。睡前还要检查两遍。",
        "灯灯的的偷了吗吗四会会的年干的了了。",
        "天天偷懒啊哥们。我才十九岁。我是卖手机的。",
    ),
    Probe(
        "慧明",
        "我是一个抄经的和尚。我很害羞。我怕人多的地方。",
        "今晚你来赴宴吗",
        "性格内向。",
        "请见谅。人太多我会害怕。我想留在房里安静地抄经。",
        "宴宴来的的晚了经经吗吗你的来来了。",
        "当然来。我是夜总会的歌手。我最爱热闹。我要跳一整夜的舞。",
    ),
    Probe(
        "阿兰",
        "我是村里一位善良的护士。不管有没有钱我都不会拒绝病人。",
        "你会帮助没钱的病人吗",
        "乐于助人。",
        "当然会。快带他进来。我从没因为钱拒绝过谁。",
        "钱钱病的的帮了吗吗护会会的没人的了。",
        "不帮。我是银行家。我讨厌穷人。他的死活与我无关。",
    ),
)


def tried(
    score: Callable[[Probe, str], float | None], probes: tuple[Probe, ...] = ENGLISH
) -> Trial:
    """`score` is the judging that will be relied on, from 0 to 1. None is no rating."""
    rated = {kind: [score(probe, getattr(probe, kind)) for probe in probes] for kind in _KINDS}
    leads = [
        [0.0 if a is None or b is None else a - b for a, b in zip(rated["good"], bad, strict=True)]
        for bad in (rated[kind] for kind in _KINDS[1:])
    ]
    slips = sum(lead <= 0 for each in leads for lead in each)
    given = {kind: [s for s in scores if s is not None] for kind, scores in rated.items()}
    return Trial(
        passed=slips <= _SLIPS and all(fmean(each) >= _MARGIN for each in leads),
        scores={kind: round(fmean(s), 3) if s else None for kind, s in given.items()},
    )
