"""Reports for a person to read. Indented, a narrator's words stay text in any Markdown viewer."""

import textwrap
from collections.abc import Iterable, Sequence

from thinkpersona.agent import trace
from thinkpersona.english import sentences, words
from thinkpersona.evals import scoring
from thinkpersona.graph.schema import Fact
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.system.journal import Row

_BEFORE = 1000  # characters in which to find the sentence before a quote
_EVIDENCE = 4  # stretches shown for a failure; an open question may have dozens


def titled(progress: Progress, title: str) -> Progress:
    return lambda stage, done, total: progress(f"{title}: {stage}", done, total)


def failures(rows: Sequence[Row]) -> str:
    sections = ["# Failures"]
    for row in (row for row in rows if row["outcome"] in ("missed", "wrong")):
        lines = [
            f"{row['persona']}, {row['kind']}: {' / '.join([*row['history'], row['question']])}",
            *(f"expected: {gold}" for gold in row["gold"]),
            *trace.explained(row["reply"]["trace"]),
            f"replied ({row['reply']['verdict']}): {row['reply']['text']}",
        ]
        sections.append(f"## {row['outcome'].capitalize()}: {_cause(row)}\n\n{_block(lines)}")
    return "\n\n".join(sections) + "\n"


def conversations(rows: Sequence[Row]) -> str:
    """Every reply beside its citations, since no figure can see clumsy wording or an invention."""
    sections, last = ["# Replies"], None
    for row in rows:
        title = f"{row['persona']}, {row['system']}: {row['part']}"
        if title != last or (row["part"] == "visits" and not row["turn"]):
            sections.append(f"## {title}")
        sections.append(_block(_exchange(row)))
        last = title
    return "\n\n".join(sections) + "\n"


def misfits(rows: Sequence[Row]) -> str:
    sections = ["# Failures"]
    for n, row in enumerate(rows):
        if row["fault"]:
            steps = row["reply"]["trace"]
            lines = [
                *(f"after: {before['say']}" for before in rows[n - min(row["turn"], 2) : n]),
                *_exchange(row),
                *(trace.explained(steps) if steps else ()),
                *(f"{name}: {row[name]}" for name in ("ideal", "accept", "reject") if row[name]),
                *(f"expected: {textwrap.shorten(gold, 300)}" for gold in row["gold"][:_EVIDENCE]),
            ]
            title = f"{row['persona']}, {row['system']}, {row['part']}: {row['fault']}"
            sections.append(f"## {row['outcome'].capitalize()}: {title}\n\n{_block(lines)}")
    return "\n\n".join(sections) + "\n"


def _exchange(row: Row) -> list[str]:
    reply, outcome = row["reply"], ": ".join(filter(None, (row["outcome"], row["fault"])))
    return [
        f"visitor ({row['kind']}, expects {row['expect']}): {row['say']}",
        f"replied ({reply['verdict']}; {outcome}): {reply['text']}",
        *(f"cited {c['start']}-{c['end']}: “{c['quote']}”" for c in reply["citations"]),
    ]


def facts(sample: Sequence[tuple[Fact, str]]) -> str:
    """Each fact as it is shown, with the text of its source."""
    blocks = ["# Does each quote bear out its fact?"]
    for n, (fact, text) in enumerate(sample, 1):
        earlier = text[max(fact.span.start - _BEFORE, 0) : fact.span.start]
        said = [s for s in sentences.texts(earlier) if not s.endswith(":")]  # no speaker's label
        lines = [f"{n}. {fact.sentence}", *(f"before: {s}" for s in said[-1:])]
        blocks.append(_block([*lines, f"quote: {fact.quote}"]))
    return "\n\n".join(blocks) + "\n"


def _block(lines: Iterable[str]) -> str:
    return "\n".join(f"    {words.one_line(line)}" for line in lines)


def _cause(row: Row) -> str:
    """Where the answer was lost: in the search, in the reading, or in the speaking."""
    reply = row["reply"]
    if row["expect"] == "unknown":
        return "answered what was never said"
    if scoring.passes(" ".join(c["quote"] for c in reply["citations"]), row["accept"]):
        return "misspoken"
    return "misread" if scoring.looked_up(reply["trace"], row["gold"]) else "evidence missed"
