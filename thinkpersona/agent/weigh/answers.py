"""A pointed question: the sentence that answers it, or that shows its premise to be false."""

from collections.abc import Callable

from thinkpersona.agent.weigh import exact, excerpts
from thinkpersona.agent.weigh.finding import Evidence, Finding, Remark
from thinkpersona.agent.weigh.reader import Reading
from thinkpersona.english import clauses, words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation, Span
from thinkpersona.tools import lines

# A reading's score is its log-odds, plus a share of its passage's rank (see docs/quality.md).
_RANK_WEIGHT = 0.7
_NEEDED_WEIGHT = 0.3
_LIKENESS_WEIGHT = 5.0
_UNFIT_WEIGHT = 3.0
_USUAL_LIKENESS = 0.35
_NEAR, _FAR = 0.5, -2.0  # from the reply that a follow-up follows
THRESHOLD = 3.9
_SECOND_LOOK = 0.7  # more, since each look is another chance to be wrong
_ADRIFT = 1.5  # more, for a follow-up to a reply that cited nothing
_REFUTES = 1.0
_OUTWEIGHS = 1.5
_SAME_QUESTION = 0.65
_CONFIRMS = 0.8
_OWN = 0.8  # how sure the listener must be that a question is about the narrator's own deed
OWN_IF_ASKED = 0.55  # where the reader doubts the premise, or a yes, a no or a time is asked for
_SAME_MATTER = 0.4  # likeness to the question
_YOU = {"you", "u"}
_NEEDED = -0.3
_ANSWER_WORDS = 55


def score(reading: Reading, found: Evidence) -> float:
    nearness = (_NEAR if found.is_near(reading.sentence) else _FAR) if found.near else 0.0
    read = reading.answers + _NEEDED_WEIGHT * max(reading.needed, -3.0)
    return read + _RANK_WEIGHT * found.hit(reading.sentence).rank + nearness


def sureness(reading: Reading, found: Evidence) -> float:
    """Its score, with how like the question its sentence is, which takes a model to tell."""
    sentence, said = reading.sentence, found.said(reading.sentence)
    texts = [said.told]
    if asked := excerpts.question_of(sentence, found):
        texts.append(asked.quote)
    likeness = max(map(found.likeness, texts)) - _USUAL_LIKENESS
    # A bare "No." is fit to tell with its question.
    unfit = 0.0 if asked else excerpts.sound(sentence, found).unfit
    return score(reading, found) + _LIKENESS_WEIGHT * likeness - _UNFIT_WEIGHT * unfit


def best(found: Evidence, margin: float = 0.0) -> Reading | None:
    """The best answer that is about the same people and things as the question."""
    adrift = found.question.leans and not found.near
    least = THRESHOLD + margin + _SECOND_LOOK * found.looked_before + _ADRIFT * adrift
    least -= found.leeway
    likely = sorted(found.readings, key=lambda reading: -score(reading, found))[:4]
    sure = {each: sureness(each, found) for each in likely if score(each, found) > least - 2.5}
    for reading in sorted(sure, key=lambda reading: -sure[reading]):
        if sure[reading] >= least and not _is_astray(reading, found):
            return reading
    return None


def _is_astray(reading: Reading, found: Evidence) -> bool:
    sentence = reading.sentence
    return (
        found.said(sentence).voice == "aside"
        or bool(exact.stray_names(sentence, found))
        or exact.is_of_another(sentence, found)
        or exact.lacks_the_name(reading.key, found)
        or exact.times_another_event(sentence, found)
        or (not found.near and excerpts.is_empty(sentence, found))
    )


def answer(found: Evidence) -> Finding | None:
    if sure := _confirming(found):
        return stated(sure, found)
    reading, doubt = best(found), refutation(found)
    if reading and is_anothers(reading.sentence, found) and _is_the_deed(reading, found):
        return corrected(reading, found)
    if doubt and (not reading or doubt.refutes > reading.answers + _OUTWEIGHS):
        denial = corrected(doubt, found)
        if denial or not reading:
            return denial
    return stated(reading, found) if reading else denied(found)


def denied(found: Evidence) -> Finding | None:
    """Where the interviewer asked much the same, and was told no."""
    for passage in (hit.passage for hit in found.hits):
        first, asked = passage.sentences[0], passage.asked
        if not asked or not person.is_no(found.said(first).told):
            continue
        if found.likeness(asked.quote) >= _SAME_QUESTION and not exact.stray_names(first, found):
            told = (asked, first)
            agrees = person.is_yes_no(found.question.text)
            return Finding(verdict="stated" if agrees else "corrected", evidence=told, core=told)
    return None


def _confirming(found: Evidence) -> Reading | None:
    """The sentence that bears out what was put to the narrator. A reader looks for what is new."""
    claim = person.put_forward(found.question.text)
    if claim is None or not found.hits:
        return None
    apt = [each for each in found.readings if found.hit(each.sentence) is found.hits[0]]
    for reading in sorted(apt, key=lambda each: -each.needed)[:2]:
        sentence, said = reading.sentence, found.said(reading.sentence)
        own = said.voice in ("own", "written") and not said.about
        stray = exact.stray_names(sentence, found) or exact.stray_numbers(sentence, found)
        known = said.when and said.when.how == "worked out"
        dated = f"In {said.when.year}, {said.told}" if said.when and known else said.told
        if own and not stray and found.entails(dated, claim) >= _CONFIRMS:
            return reading
    return None


def stated(reading: Reading, found: Evidence) -> Finding:
    """With the sentences around it, or from other passages, that the reader would tell too."""
    if found.heard(reading.sentence) and (again := _again(reading, found)):
        return again
    chosen = [reading.sentence, *_naming(reading, found)]
    before, after = excerpts.neighbours(reading.sentence, found)
    beside = {*before[-1:], *after[:2]}
    # A second age or year, of another event, would only mislead.
    has_rivals = found.question.kind in ("fact", "story") and not found.near

    def need(other: Reading) -> float:
        behind = max(score(reading, found) - score(other, found), reading.answers - other.answers)
        rival = 0.5 - behind if has_rivals else -99.0
        return max(other.needed + 0.7 if other.sentence in beside else -99.0, rival)

    for other in sorted(found.readings, key=need, reverse=True)[:4]:
        fits = excerpts.size(excerpts.whole([*chosen, other.sentence], found), found)
        alike = found.said(other.sentence).voice in ("own", "written") or other.sentence in beside
        alike = alike and excerpts.follows(other.sentence, chosen, found)
        if (
            need(other) > _NEEDED
            and fits <= min(_ANSWER_WORDS, found.room - 14)
            and alike
            and len(set(chosen)) < 3
        ):
            chosen += [] if exact.is_of_another(other.sentence, found) else [other.sentence]
    evidence = excerpts.whole(chosen, found)
    if found.near:  # What was just said needn't be said again.
        chosen = [each for each in chosen if each == reading.sentence or not found.heard(each)]
        evidence = tuple(each for each in evidence if each in chosen or not found.heard(each))
    return Finding(
        verdict="stated",
        evidence=evidence,
        core=excerpts.ordered(chosen),
        key=reading.key,
        score=score(reading, found),
    )


def _naming(reading: Reading, found: Evidence) -> list[Citation]:
    """Where the answer is who its "she" is, the sentence that says so."""
    said = found.said(reading.sentence)
    about = found.life.person(said.about)
    if about is None or words.coverage(reading.key, said.told) > 0:
        return []
    return [c for c in about.mentions if words.coverage(reading.key, found.said(c).told) > 0][:1]


def _again(reading: Reading, found: Evidence) -> Finding | None:
    """Of a sentence that was told already, only the clause that answers is said again."""
    said = found.said(reading.sentence)
    at = said.told.replace("’", "'").find(reading.key)
    if not reading.key or at < 0 or said.voice not in ("own", "written"):
        return None
    clause = clauses.around(said.told, Span(at, at + len(reading.key)))
    if (
        clauses.is_guess(said.told) > clauses.is_guess(clause)
        or found.edit(clause).unfit >= excerpts.UNFIT
        or found.entails(said.told, clause) < _CONFIRMS
    ):
        clause = said.told
    remark = Remark(clause, (said.cited,))
    return Finding(verdict="stated", opening=(remark,), score=score(reading, found))


def refutation(found: Evidence) -> Reading | None:
    """Only a passage that is among the most relevant can put a question right."""
    top = max((hit.rank for hit in found.hits), default=0.0)

    def doubt(reading: Reading) -> float:
        return reading.refutes - _RANK_WEIGHT * (max(top, 3.0) - found.hit(reading.sentence).rank)

    reading = max(found.readings, key=doubt, default=None)
    least = _REFUTES + _SECOND_LOOK * found.looked_before
    return reading if reading and doubt(reading) >= least else None


def corrected(reading: Reading, found: Evidence) -> Finding | None:
    """Only for a real contradiction: another's deed, a plain "no", or another name or number."""
    sentence = reading.sentence
    said, evidence = found.said(sentence), excerpts.whole([sentence], found)
    opening: tuple[Remark, ...] = ()
    if is_anothers(sentence, found, OWN_IF_ASKED):
        other = found.life.person(said.about)
        if not _is_on_the_matter(sentence, found) or exact.stray_names(sentence, found):
            return None
        who = lines.called(other) if other else "somebody else"
        quoted = f"I think it was {who} who said that, not me."
        opening = (
            Remark(quoted if said.voice == "reported" else f"I think you mean {who}, not me."),
        )
    elif not _conflicts(sentence, evidence, found):
        agrees = words.numbers(found.question.text) and not exact.stray_numbers(sentence, found)
        return stated(reading, found) if agrees else None
    return Finding(
        verdict="corrected",
        evidence=evidence,
        core=evidence,
        opening=opening,
        score=reading.refutes,
    )


def is_anothers(sentence: Citation, found: Evidence, sure: float = _OWN) -> bool:
    """Whether the narrator's own deed was asked about, and the sentence has only another's."""
    said, asked = found.said(sentence), found.question
    if asked.own < sure or asked.leans or not _YOU.intersection(words.tokens(asked.text)):
        return False
    born = found.life.born.basis[:1] if found.life.born else ()  # A birth is the child's too.
    if found.life.person(said.about) in found.asked_about or sentence in born:
        return False
    return said.voice == "reported" or (bool(said.about) and not exact.takes_part(said))


def _is_the_deed(reading: Reading, found: Evidence) -> bool:
    """A sentence about somebody else may also just hold the answer, in passing."""
    said = found.said(reading.sentence)
    told = " ".join(found.said(each).told for each in excerpts.whole([said.cited], found))
    shared = words.content(found.question.text) & words.content(told)
    return said.voice == "reported" or bool(shared) or reading.refutes > 0


def _conflicts(sentence: Citation, evidence: tuple[Citation, ...], found: Evidence) -> bool:
    said, asked = found.said(sentence), found.question.text
    text = " ".join(found.said(each).told for each in evidence)
    if words.negated(said.told) or said.voice == "wish":
        return not words.negated(asked) and _is_on_the_matter(sentence, found)

    def differ(parts: Callable[[str], set[str]], stray: set[str]) -> bool:
        return bool(stray and parts(text) - parts(asked))

    names = exact.stray_names(sentence, found)
    numbers = exact.stray_numbers(sentence, found)
    return (
        differ(words.names, names) or differ(words.numbers, numbers) or bool(numbers and said.when)
    )


def _is_on_the_matter(sentence: Citation, found: Evidence) -> bool:
    said = lines.of_evidence(excerpts.whole([sentence], found), found.narrator, found.life)
    return max(map(found.likeness, said)) >= _SAME_MATTER
