"""The runs of sentences that can be told alone, and what each is about."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, median_low

from thinkpersona.english import titles, verbs, words
from thinkpersona.graph.life import Story
from thinkpersona.graph.schema import Citation, Span
from thinkpersona.graph.topics import TOPICS
from thinkpersona.graph_builder.life.notes import Note

_OPENS = 0.42
_MIN_WORDS = 35  # before a story may end in the middle of a turn
_MAX_WORDS = 260
_TAIL_WORDS = 15  # Fewer, at the end of a turn, are the end of the story before.
_BARE_WORDS = 2
_MIN_TOPIC = 0.05
_SURE_TOPIC = 0.4
_TOPICS = 6
_TITLE_WORDS = range(2, 9)
_SELF = re.compile(r"\b(?:I|[Ww]e|[Mm]y|me)\b")
_PAUSE = re.compile(r"[,;:!?—][\"”)]*(?:\s|$)|\.[\"”)]*$|—|^[\"“]|(?<=[,:] )[\"“]| \(|\)")


def divide(notes: Sequence[Note]) -> list[Sequence[Note]]:
    """Of one source. Every sentence is in one story."""
    runs: list[list[Note]] = []
    size = 0
    for note in notes:
        opens = _opening(note) >= _OPENS and (note.opens_turn or size >= _MIN_WORDS)
        # A new question after a bare "No." is on a new matter.
        opens = opens or bool(note.asked and size <= _BARE_WORDS and runs and runs[-1][0].asked)
        if not runs or opens or note.passage.chapter != runs[-1][0].passage.chapter:
            runs.append([])
            size = 0
        runs[-1].append(note)
        size += len(note.told.split())
    return [part for run in _with_tails(runs) for part in _bounded(run)]


def story(told: Sequence[Note], people: Mapping[Citation, Sequence[str]]) -> Story:
    said = [note for note in told if note.voice != "aside"]
    topics = _topics(said)
    asked = [note.question for note in told if note.question]
    asked += [TOPICS[topic].question for topic, chance in topics.items() if chance >= _SURE_TOPIC]
    dated = [
        (note.when.how == "near", bool(note.about), note.when.year) for note in said if note.when
    ]
    years = [year for *rank, year in dated if tuple(rank) == min(dated)[:2]]
    first = told[0]
    return Story(
        id=f"{first.source.digest[:12]}:{first.cited.start}",
        source=first.source.name,
        span=Span(first.cited.start, told[-1].cited.end),
        title=_title(said or told),
        topics=topics,
        worth=round(fmean(note.marks.worth for note in said), 3) if said else 0.0,
        people=tuple(dict.fromkeys(key for note in told for key in people.get(note.cited, ()))),
        year=median_low(years) if years else None,
        questions=tuple(dict.fromkeys(asked)),
    )


def _opening(note: Note) -> float:
    if note.voice == "reported" and not note.opens_turn:
        return 0.0
    return note.marks.opens + 0.1 * note.opens_paragraph + 0.1 * bool(note.asked)


def _with_tails(runs: Sequence[list[Note]]) -> list[list[Note]]:
    joined: list[list[Note]] = []
    for run in runs:
        short = sum(len(note.told.split()) for note in run) < _TAIL_WORDS
        goes_on = joined and joined[-1][0].passage.chapter == run[0].passage.chapter
        if short and goes_on and not run[0].opens_turn:
            joined[-1] += run
        else:
            joined.append(run)
    return joined


def _bounded(run: Sequence[Note]) -> Iterator[Sequence[Note]]:
    """A long run is cut at its likeliest opening, with enough left on either side."""
    sizes = [len(note.told.split()) for note in run]
    start, left = 0, sum(sizes)
    while left > _MAX_WORDS:
        cuts, size = [], 0
        for n in range(start + 1, len(run)):
            size += sizes[n - 1]
            if size > _MAX_WORDS or left - size < _MIN_WORDS:
                break
            cuts += [(_opening(run[n]), size, n)] * (size >= 2 * _MIN_WORDS)
        if not cuts:
            break
        _, size, end = max(cuts)
        yield run[start:end]
        start, left = end, left - size
    yield run[start:]


def _topics(said: Sequence[Note]) -> dict[str, float]:
    """Halfway between the telling sentences' mean and the surest one's."""
    weights = [0.1 + note.marks.core for note in said]
    chances: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for note, weight in zip(said, weights, strict=True):
        for topic, chance in note.marks.topics.items():
            chances[topic].append((chance, weight))
    found = {
        topic: round((sum(c * w for c, w in each) / sum(weights) + max(each)[0]) / 2, 3)
        for topic, each in chances.items()
    }
    ranked = sorted(found, key=lambda topic: -found[topic])[:_TOPICS]
    return {topic: found[topic] for topic in ranked if found[topic] >= _MIN_TOPIC}


def _title(said: Sequence[Note]) -> str:
    """In the narrator's words: the marked phrase, with its whole clause if that is short."""
    options = []
    for note in said:
        marks = list(note.found("title"))
        edges = [0, *(at for m in _PAUSE.finditer(note.told) for at in m.span()), len(note.told)]
        for clause in map(Span, edges[::2], edges[1::2]):
            inside = [(p.chance, span) for p, span in marks if span.overlaps(clause)]
            chance, span = max(inside, default=(0.0, clause))
            span = _widened(note.told, span)
            whole = _trimmed(clause.of(note.told))
            text = whole if len(whole.split()) in _TITLE_WORDS else _trimmed(span.of(note.told))
            telling = words.content(text) - titles.COURTESY
            fits = len(text.split()) in _TITLE_WORDS and len(telling) > 1
            # Another's "I" would be read as the narrator's.
            borrowed = note.voice == "reported" and _SELF.search(text)
            merit = chance + 0.05 * note.marks.core * note.is_own - 0.5 * _is_fragment(text)
            options.append((fits and not borrowed, merit, text))
    fits, _, text = max(options, key=lambda option: option[:2])
    if not fits and said[0].question and len(text.split()) < _TITLE_WORDS[-1]:
        text = said[0].question if len(said[0].question.split()) <= 12 else text
    elif not fits:
        text = _trimmed(" ".join(text.split()[: _TITLE_WORDS[-1]]))
    text = text or " ".join(said[0].told.split()[: _TITLE_WORDS[-1]])
    return text[:1].upper() + text[1:80]


def _is_fragment(text: str) -> bool:
    """Whether it opens in the middle of its verb, or stops before its noun."""
    said = words.tokens(text) or [""]
    headless = said[0] in ("was", "were", "had", "been") or verbs.is_adverb(said[0])
    return (headless or not verbs.may_be_noun(said[-1])) and not _SELF.search(text)


def _widened(text: str, span: Span) -> Span:
    """To whole words, with the title before a name and the name after a title."""
    before = re.search(r"(?:\b[A-Z][a-z]?s?\. )?[^\s—]*$", text[: span.start])
    after = re.match(r"[\w'’-]*(?:\. [A-Z]\w+)?", text[span.end :])
    return Span(before.start() if before else span.start, span.end + (after.end() if after else 0))


def _trimmed(text: str) -> str:
    """Without the small words that lead from or into the rest of its sentence."""
    text = re.sub(
        r"^(?:(?:and|but|so|well|then|of|that|which|because|or)\b(?!['’])\W*)+",
        "",
        text.strip(),
        flags=re.I,
    )
    loose = (
        r"(?: (?:and|but|or|the|an?|of|to|in|at|on|for|with|my|our|his|that|was|were|I|as|from))+$"
    )
    return re.sub(loose, "", re.sub('["“”]', "", text)).strip(" ,;:.")
