"""Whether a sentence bears a claim out, word for word. It needs no model.

A doubt costs little, since the sentence is then shown in the claim's place. So the claim's words
must stand in order in one clause, with its head as the subject, and nothing that is left out of
it may deny, limit or hedge it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from thinkpersona.english import words
from thinkpersona.graph.schema import Claim

Words = Sequence[str]

_PAUSE, _QUOTE = ",", '"'
_NOTE = re.compile(r"\[[^\[\]]*\]")
_MARK = re.compile(r"""([,;:()—–…]|--|\.\.\.|\s-\s)|([“”"])""")
_SHORTENED = {
    r"\bcan(?:'t|not)": "can not",
    r"\bwon't": "will not",
    r"n't\b": " not",
    r"'m\b": " am",
    r"'ve\b": " have",
    r"'re\b": " are",
}
# Words that a claim may leave out or add, and mean the same.
_IDLE = frozenset(
    """a an the also then just really actually finally eventually very even soon already quite
    immediately certainly promptly somehow""".split()
)
_JOINING = frozenset(
    "and but so then when because since after while where well now anyway oh yes yeah".split()
)
_PLACING = frozenset("in at on for from with during by".split())
# After these, what follows is not the narrator's plain word that it was so.
_SUSPENDING = frozenset(
    """if unless whether suppose supposing imagine imagined wish wished hope hoped hoping dream
    dreamed dreamt pretend pretended maybe perhaps probably possibly apparently supposedly guess
    think thinks thought believe believed doubt doubted seem seems seemed afraid feared figured
    say says said saying tell tells told ask asks asked wrote claim claims claimed heard rumor
    rumour""".split()
)
# The same, as far as the next pause.
_GOVERNING = frozenset("not never no nobody nor before until as like or would could might".split())
_LIMITING = frozenset(
    """if unless except or no not maybe perhaps probably think guess believe suppose mean
    said says wish""".split()
)
_NEW_CLAUSE = (
    _SUSPENDING | _GOVERNING | _JOINING - {"and"} | {_PAUSE, _QUOTE, "who", "that", "which"}
)
_RANKING = re.compile(r"first|last|only|best|worst|most|least|all|every\w*|always|\w{3,}est")


def borne_out(claim: Claim, sentence: str) -> bool:
    """The sentence is in the narrator's first person."""
    said = _words(sentence)
    if words.tokens(sentence) == words.tokens(claim.sentence):
        return True
    if "?" in sentence:
        return False
    if claim.relation in ("is my", "was my") and not claim.when and not claim.because:
        return _introduces(claim, said)
    head, rest = _plain(claim.head), _plain(f"{claim.relation} {claim.tail}")
    for start, after_head in _runs(head, said):
        for verb in _predicates(said, after_head):
            end = _end_of(rest, said, verb)
            if end and _opens(said, start) and _completes(claim, said, start, end):
                return True
    return False


def suspends(opening: str) -> bool:
    """Whether what comes after these words can't be taken without them."""
    return bool(_SUSPENDING.intersection(said := _words(opening))) or _QUOTE in said


def limits(ending: str) -> bool:
    """Whether what comes before these words can't be taken without them."""
    return bool(_LIMITING.intersection(_words(ending)[:4]))


def _introduces(claim: Claim, said: Words) -> bool:
    """As "my boss, Mr. Haskell" does, and "my boss's wife" and "my boss was Irish" don't."""
    name, role = _plain(claim.head), ["my", *_plain(claim.tail)]
    after = [[], ["s", "name", "was"], ["s", "name", "is"], ["was", "named"]]
    named = (end for link in after for _, end in _runs([*role, *link, *name], said))
    before = [[], ["was"], ["is"], ["who", "was"]]
    placed = (run for link in before for run in _runs([*name, *link, *role], said))
    return any(said[end : end + 1] != ["s"] for end in named) or any(
        _opens(said, start) and _closes(said, end, whole=False) for start, end in placed
    )


def _predicates(said: Words, at: int) -> Iterator[int]:
    """Where the subject's verbs may start: at once, or as in "I applied and was chosen"."""
    yield at
    if said[at : at + 1] == ["had"] and said[at + 1 : at + 2] != ["to"]:  # "I had married"
        yield at + 1
    for n in range(at, len(said) - 1):
        if said[n] in _NEW_CLAUSE:
            return
        if said[n] == "and" and n > at and said[at - 1] in ("i", "we"):
            yield n + 1


def _opens(said: Words, start: int) -> bool:
    """Whether a subject starts here, of a clause that is asserted."""
    before = [word for word in said[:start] if word not in _IDLE]
    if before[:1] == [_QUOTE]:  # A life history is often one long quotation.
        before = before[1:]
    if _SUSPENDING.intersection(before) or _QUOTE in before:
        return False
    if _GOVERNING.intersection(takewhile(lambda word: word != _PAUSE, reversed(before))):
        return False
    return not before or before[-1] in _JOINING | {_PAUSE} or before[0] in _PLACING


def _completes(claim: Claim, said: Words, start: int, end: int) -> bool:
    """Whether its time and reason stand right beside it, and it may stop where it does."""
    when = [word for word in _plain(claim.when) if word not in _PLACING]
    if when and not any(start <= a and b <= end for a, b in _runs(when, said)):
        beside = _PLACING | {_PAUSE}
        bare = [word for word in said[:start] if word not in beside | _IDLE]
        if bare[-len(when) :] != when:
            end = _end_of(when, said, end, beside)
    if end and claim.because:
        reason = [word for word in _plain(claim.because) if word != "because"]
        end = _end_of(["because", *reason], said, end)
    told = words.tokens(claim.sentence)
    # "I never had an office" and "I was the first" hold only with all that follows them.
    whole = words.negated(claim.sentence) or any(map(_RANKING.fullmatch, told))
    if whole and set(said[:start]) - _JOINING - _IDLE - {_PAUSE, _QUOTE} - set(told):
        return False
    return bool(end) and _closes(said, end, whole=whole)


def _closes(said: Words, end: int, *, whole: bool) -> bool:
    after = [word for word in said[end:] if word != _QUOTE]
    if _LIMITING.intersection(after[:6]):
        return False
    if whole:
        return not after or after[:2] == [_PAUSE, "and"]
    return not after or after[0] in _JOINING | _PLACING | {_PAUSE}


def _runs(sought: Words, said: Words) -> Iterator[tuple[int, int]]:
    for start, word in enumerate(said):
        if sought and word == sought[0] and (end := _end_of(sought, said, start)):
            yield start, end


def _end_of(sought: Words, said: Words, at: int, idle: frozenset[str] = frozenset()) -> int:
    """Where the words end, if they stand from `at` on with nothing of weight between; else 0."""
    for word in sought:
        while at < len(said) and said[at] != word and said[at] in _IDLE | idle | {_PAUSE}:
            at += 1
        if at == len(said) or said[at] != word:
            return 0
        at += 1
    return at


def _plain(text: str) -> list[str]:
    return [word for word in _words(text) if word not in _IDLE | {_PAUSE, _QUOTE}]


def _words(text: str) -> list[str]:
    """Folded, with contractions spelled out, and a mark for each pause and quotation mark."""
    text = _NOTE.sub(" ", words.fold(text).replace("’", "'"))
    for short, full in _SHORTENED.items():
        text = re.sub(short, full, text)
    found: list[str] = []
    at = 0
    for mark in _MARK.finditer(text):
        found += [*words.tokens(text[at : mark.start()]), _PAUSE if mark[1] else _QUOTE]
        at = mark.end()
    return found + words.tokens(text[at:])
