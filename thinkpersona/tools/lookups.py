"""The four lookups as LangChain tools, bound to one persona. No model writes a query language."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Annotated

from langchain_core.tools import BaseTool, InjectedToolArg, tool

from thinkpersona.english.words import one_line
from thinkpersona.tools.search import Hit, Search

Result = tuple[str, Sequence[object]]
# Our agent passes the user's whole question along. It is hidden from the model's schema.
Question = Annotated[str, InjectedToolArg]


def lookups(search: Callable[[], Search], *, hits: bool = True) -> list[BaseTool]:
    """Each tool's text quotes the evidence.

    Its artifact is the list of hits for our own agent, and otherwise their citations as plain
    data, which a host's checkpointer can store.
    """

    def result(found: list[Hit]) -> Result:
        cited = [asdict(sentence) for hit in found for sentence in hit.passage.sentences]
        return _text(found), found if hits else cited

    @tool(response_format="content_and_artifact")
    def recall(
        query: Annotated[str, "A few words on what to remember."], question: Question = ""
    ) -> Result:
        """Search the narrator's recorded words for events, places, work and other memories."""
        return result(search().recall(query, question))

    @tool(response_format="content_and_artifact")
    def who_is(
        name: Annotated[str, "A name, or a role such as 'father'."], question: Question = ""
    ) -> Result:
        """Look up what the narrator said about a person, by name or by role."""
        return result(search().who_is(name, question))

    @tool(response_format="content_and_artifact")
    def timeline(
        start: Annotated[int, "The first year."],
        end: Annotated[int, "The last year, included."],
        question: Question = "",
    ) -> Result:
        """List what the narrator dated to a range of years, in order."""
        return result(search().timeline(_year(start), _year(end), question))

    @tool(response_format="content_and_artifact")
    def beliefs(
        topic: Annotated[str, "What the opinion is about."], question: Question = ""
    ) -> Result:
        """Look up the narrator's values, opinions and reasons for decisions on a topic."""
        return result(search().beliefs(topic, question))

    return [recall, who_is, timeline, beliefs]


def _year(year: int) -> int:
    return min(max(year, 0), 9999)


def _text(hits: Sequence[Hit]) -> str:
    blocks = []
    for number, hit in enumerate(hits, 1):
        passage = hit.passage
        place = {"chapter": passage.chapter, "page": passage.page, "at": passage.time}
        where = "".join(f", {name} {value}" for name, value in place.items() if value)
        lines = [f"[{number}] {passage.source} {passage.span.start}-{passage.span.end}{where}"]
        if before := passage.asked or passage.lead:
            lines.append(f"{before.speaker}: {one_line(before.quote)}")
        lines.append(f"{passage.speaker}: {one_line(passage.text)}")
        lines += [f"- {f.kind}{f' {f.year}' if f.year else ''}: {f.sentence}" for f in hit.facts]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) or "Nothing was recorded about that."
