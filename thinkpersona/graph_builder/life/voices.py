"""Whose words each sentence is, and how the narrator would say it.

In a framed source, such as a life history or a novel, a writer tells of the narrator and quotes
them. In any other, the narrator tells, and quotes other people.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from thinkpersona.english import kinship, names, quotations, retelling
from thinkpersona.english.quotations import SAYING, Part
from thinkpersona.graph.life import Voice
from thinkpersona.graph_builder.life import mentions
from thinkpersona.graph_builder.life.notes import Note

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur)\b")
_SPEAKER = re.compile(
    r"\b(?:(?P<self>I|[Ww]e)|[Ss]?[Hh]e|[Tt]hey|[Yy]ou|who|(?:[Mm]y|[Tt]he|[Aa]) \w+)\b"
)
_SAYS = re.compile(rf"\b{SAYING}\b")
_THE_SPEAKER = re.compile(r"\b[Tt]he (?:\w+ ){1,2}(?:continued|went on|began|replied|resumed)\b")
_UNMARKED = re.compile(
    r"\b(?:sa(?:id|ys?)|t(?:old|ells?)|ask(?:ed|s)|answered|replied)(?: (?:to )?(?:me|us))?[,:] "
    r"(?=(?:\w+,? )?(?:I|[Mm]y|[Ww]e)\b)"
)
_IN_A_CLAUSE = re.compile(r"\b(?:if|when|whenever|as|like|what|whatever) (?:\w+ ){1,2}$", re.I)
_CRIED = re.compile(r"[?!][\"”]$")
_ONLY_A_FRAME = re.compile(rf"(?:[A-Z][\w.]* ){{1,3}}{SAYING}\b(?:(?! that )[^\"“:])*(?:\.$|;)")
_OWN_DEED = re.compile(r"\b(?:I|[Ww]e)\b")
_ENDED = re.compile(r"[.!?…,;:—。！？][\"'”’)\]]*$")
_HEADING_WORDS = 12
_FRAME_WORDS = 12  # more than these, with an "I", tell a deed of the narrator's own


def tell(notes: Sequence[Note]) -> None:
    """Of one source."""
    source = notes[0].source
    if quotations.prefers_single(source.text):
        for note in notes:
            note.told = quotations.doubled(note.told)
    punctuated = 3 * sum(bool(_ENDED.search(note.told)) for note in notes) > 2 * len(notes)
    for note in notes:
        answers = note.question.endswith("?") and len(note.told.split()) < 4  # as "No." does
        note.voice = "own" if answers and note.marks.voice == "aside" else note.marks.voice
    own = list(notes)
    if source.label is None:
        for note in notes:
            if punctuated and source.format != "card" and _is_heading(note):
                note.voice = "aside"
        own = _without_the_writer(notes)
    for note in own:
        note.told = quotations.doubled(note.told)
    last, quoting = None, False
    for n, (note, parts) in enumerate(zip(own, _parted(own, open_ended=False), strict=True)):
        last = None if note.opens_paragraph else last
        _in_own_telling(note, parts, last, _trailing(own, n), quoting=quoting)
        last, quoting = note, bool(parts) and parts[-1].quoted


def _without_the_writer(notes: Sequence[Note]) -> list[Note]:
    """Settles the sentences that aren't the narrator's own speech, and returns the rest."""
    parted = list(_parted(notes, open_ended=True))
    framed, sex = _is_framed(notes, parted), _sex(notes, parted)
    own: list[Note] = []
    last, rival = None, False
    for n, (note, parts) in enumerate(zip(notes, parted, strict=True)):
        last = None if note.opens_paragraph else last
        if framed and (frame := _trailing(notes, n)).startswith("I "):
            note.voice, note.frame = "aside", frame
        elif last and last.voice == "aside" and last.frame == note.told:
            note.voice = "aside"
        elif voice := _in_a_frame(note, parts, last, sex) if framed else _unframed(note, last, sex):
            note.voice = voice
        else:
            note.voice = "own" if note.voice == "written" else note.voice
            own.append(note)
        if note.voice == "written":
            rival = _retell(note, sex, rival=rival and last is not None)
        last = note
    return own


def _trailing(notes: Sequence[Note], at: int) -> str:
    """The frame of `"Why?" I asked.`, which reads as a sentence of its own."""
    following = notes[at + 1] if at + 1 < len(notes) else None
    if not following or following.opens_paragraph or not _CRIED.search(notes[at].told):
        return ""
    return following.told if _ONLY_A_FRAME.match(following.told) else ""


def _parted(notes: Sequence[Note], *, open_ended: bool) -> Iterator[list[Part]]:
    """A quotation ends with its paragraph. Unless `open_ended`, it needs its closing mark."""
    inside = False
    for n, note in enumerate(notes):
        parts, inside = quotations.parts(note.told, inside=inside and not note.opens_paragraph)
        yield parts
        if inside and not open_ended:
            inside = _is_closed(notes[n + 1 : n + 25])


def _is_closed(rest: Sequence[Note]) -> bool:
    for note in rest:
        if note.opens_paragraph:
            break
        if mark := re.search(r"[\"“”]", note.told):
            return bool(note.told[: mark.start()][-1:].strip()) and mark[0] != "“"
    return False


def _is_framed(notes: Sequence[Note], parted: Sequence[list[Part]]) -> bool:
    inside, outside = (
        sum(len(_FIRST_PERSON.findall(p.text)) for ps in parted for p in ps if p.quoted == quoted)
        for quoted in (True, False)
    )
    narrator = notes[0].source.narrator
    named = sum(bool(retelling.named(_outside(parts), narrator, "")) for parts in parted)
    return inside + 3 * named > outside and (named > 0 or inside > outside + 5)


def _sex(notes: Sequence[Note], parted: Sequence[list[Part]]) -> str:
    """By the title, or by the pronouns that the writer uses most."""
    narrator = notes[0].source.narrator
    counts: Counter[str] = Counter()
    for parts in parted:
        text = _outside(parts)
        weight = 4 if quotations.frame(parts) or retelling.named(text, narrator, "") else 1
        for sex, pronouns in retelling.PRONOUNS.items():
            counts[sex] += weight * bool(re.search(rf"\b(?:{pronouns})\b", text, re.IGNORECASE))
    (likelier, count), _ = counts.most_common(2)
    return kinship.sex(narrator.split()[0] if narrator.strip() else "") or likelier * bool(count)


def _outside(parts: Sequence[Part]) -> str:
    return " ".join(part.text.strip() for part in parts if not part.quoted)


def _is_heading(note: Note) -> bool:
    short = len(note.told.split()) <= _HEADING_WORDS
    whole = _FIRST_PERSON.search(note.told) and not note.told.isupper()
    return note.opens_paragraph and short and not whole and not _ENDED.search(note.told)


def _in_a_frame(note: Note, parts: list[Part], last: Note | None, sex: str) -> Voice | None:
    """None for the narrator's own speech, which loses its frame."""
    narrator, outside = note.source.narrator, _outside(parts)
    named = bool(retelling.named(outside, narrator, sex))
    # Quotation marks get lost, and one inside another seems to close it.
    speaking = last is not None and last.voice not in ("written", "aside") and not last.frame
    if not outside:
        if last and last.frame:
            note.frame, note.told = last.frame, quotations.marked(parts)
            return last.voice
        note.told = quotations.unframed(parts) if len(parts) == 1 else _unopened(note.told)
        called = note.told.endswith("?") and retelling.named(note.told, narrator, sex)
        return "aside" if called else None
    if quotations.is_speech(parts) and (frame := quotations.frame(parts)):
        speaker = _SPEAKER.search(frame)
        who = speaker[0].lower() if speaker else ""
        if speaking and not parts[0].quoted and not named:
            return None
        if (
            speaker
            and speaker["self"]
            and not retelling.named(frame[: speaker.end()], narrator, sex)
        ):
            note.frame = frame
            return "aside"
        if (
            named
            or who == sex
            or (not sex and who in retelling.PRONOUNS)
            or _is_reply(parts, frame)
        ):
            note.told = quotations.unframed(parts)
            return None
        note.frame, note.told = frame, quotations.marked(parts)
        return "reported"
    if _FIRST_PERSON.search(outside):
        writers = named or note.voice == "written" or (last and last.voice == "written")
        return "aside" if writers else None
    if speaking and not named and note.voice != "written":
        return None
    return "written" if named or note.voice != "aside" else "aside"


def _is_reply(parts: list[Part], frame: str) -> bool:
    """A writer may call the narrator "the doctor", and then quotes them for a whole paragraph."""
    return parts[-1].quoted and len(parts[-1].text.split()) > 8 and bool(_THE_SPEAKER.search(frame))


def _unframed(note: Note, last: Note | None, sex: str) -> Voice | None:
    """A writer's sentence among the narrator's own, as in a preface."""
    follows = note.voice == "written" and last and last.voice == "written"
    about = follows or retelling.named(note.told, note.source.narrator, sex)
    return (
        "written"
        if about and note.voice != "aside" and not _FIRST_PERSON.search(note.told)
        else None
    )


def _unopened(text: str) -> str:
    """Without the mark of the quotation that the whole paragraph is."""
    if sum(map(text.count, '"“”')) % 2 == 0:
        return text
    return text[1:] if text[0] in '"“' else text.removesuffix('"').removesuffix("”")


def _in_own_telling(
    note: Note, parts: list[Part], last: Note | None, trailing: str, *, quoting: bool
) -> None:
    """`quoting` is whether the sentence before ended in a quotation."""
    marked, outside = note.voice, _outside(parts)
    theirs = False
    if parts and not outside:
        if last and quoting and last.frame:
            note.frame, theirs = last.frame, last.quotes_another
        else:
            leading = last.told if last and _SAYS.search(last.told) else ""
            note.frame, theirs = '"', _is_anothers(trailing or leading) is not False
    elif quotations.is_speech(parts):
        busy = len(outside.split()) > _FRAME_WORDS and _OWN_DEED.search(outside)
        passing = len(outside.split()) > 2 * _FRAME_WORDS and not _FIRST_PERSON.search(note.told)
        speaker = _is_anothers(outside)
        if last and quoting and parts[0].quoted and not _SAYS.search(outside):
            speaker = last.quotes_another
        note.frame = outside
        note.quotes_another = marked == "reported" if speaker is None else speaker
        theirs = note.quotes_another and not (busy or passing)
    elif (match := _UNMARKED.search(note.told)) and not _IN_A_CLAUSE.search(
        note.told[: match.start()]
    ):
        note.frame = note.told[: match.end()]
        theirs = bool(_is_anothers(note.frame))
    elif marked == "reported" and last and last.voice == "reported" and not quoting:
        note.frame, theirs = last.frame, bool(_FIRST_PERSON.search(note.told))
    if note.frame and any(part.quoted for part in parts):
        note.told = quotations.marked(parts)
    note.quotes_another = note.quotes_another or theirs
    note.voice = "reported" if theirs else marked if marked in ("wish", "aside") else "own"


def _is_anothers(frame: str) -> bool | None:
    """By the last subject before the verb of saying, or else by whoever follows that."""
    verb = list(_SAYS.finditer(frame))[-1:]
    before = frame[: verb[0].start()] if verb else frame
    if verb and re.search(r"\b(?!We |I['’]d )[A-Z]\w+ (?:would |used to )?$", before):
        return True
    found = _SPEAKER.finditer(before)
    subjects = [s for s in found if " " not in s[0] or (verb and len(before) - s.end() < 2)]
    if subjects:
        return not subjects[-1]["self"] and subjects[-1][0].lower() != "you"
    return True if verb else None


def _retell(note: Note, sex: str, *, rival: bool) -> bool:
    """Returns whether it is about somebody else of the narrator's sex, whom the next "he" is."""
    narrator = note.source.narrator
    named = retelling.named(note.told, narrator, sex)
    own = [m.start() for m in named if not note.told.startswith(("'s", "’s"), m.end())]
    others = [
        each.span.end
        for each in mentions.marked(note)
        if each.sex in (sex, "")
        and not names.is_of(each.name, narrator)
        and mentions.is_subject(note.told, each.span)
        and not any(each.span.start <= at < each.span.end for at in own)
    ]
    at = others[0] if others else 0 if rival and not own else None
    note.told = retelling.first_person(note.told, narrator, sex, at)
    supposed = note.told.startswith("If ")
    return at is not None and not supposed and not any(start > at for start in own)
