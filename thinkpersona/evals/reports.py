"""Reports for a person to read. Indented, a narrator's words stay text in any Markdown viewer."""

from collections.abc import Iterable, Sequence

from thinkpersona.agent import trace
from thinkpersona.english import words
from thinkpersona.evals import scoring
from thinkpersona.graph.schema import Fact
from thinkpersona.system.journal import Row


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


def facts(sample: Sequence[Fact]) -> str:
    blocks = (_block([f"{n}. {f.sentence}", f"“{f.quote}”"]) for n, f in enumerate(sample, 1))
    return "\n\n".join(["# Does each quote support its fact?", *blocks]) + "\n"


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
