"""When in a recording some words of its source are said."""

from collections.abc import Sequence

from thinkpersona.graph.schema import Passage, Source, Span
from thinkpersona.graph_builder.formats import plain


def around(
    source: Source, passages: Sequence[Passage], span: Span
) -> tuple[str | None, str | None]:
    """The last time that is marked before the words, and the first after them."""
    # Passages hold the narrator's times. Those of the others' turns are only in the text.
    read = plain.read(source.text)
    marks = [*read.cues, *((turn.span.start, turn.time) for turn in read.turns if turn.time)]
    for passage in passages:
        marks += passage.cues
        marks += [(passage.span.start, passage.time)] if passage.time else []
    marks.sort()
    begins = next((time for at, time in reversed(marks) if at <= span.start), None)
    # A passage bears the time of the cue that it starts in, which is not when these words end.
    within = {begins, *(time for at, time in marks if span.start < at < span.end)}
    return begins, next((time for at, time in marks if at >= span.end and time not in within), None)
