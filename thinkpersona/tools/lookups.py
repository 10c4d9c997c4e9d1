"""The lookups as LangChain tools, bound to one persona. No model writes a query language."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Annotated, Any

from langchain_core.tools import BaseTool, InjectedToolArg, tool

from thinkpersona.english.words import one_line
from thinkpersona.graph.life import Life, PeriodKind
from thinkpersona.graph.schema import Passage
from thinkpersona.graph.topics import TOPICS
from thinkpersona.tools import lines
from thinkpersona.tools.search import Hit, Search
from thinkpersona.tools.shown import shown

Result = tuple[str, Sequence[object]]
# Our agent passes a `Focus` along. It is hidden from the model's schema.
Aim = Annotated[Any, InjectedToolArg]


def lookups(search: Callable[[], Search], *, hits: bool = True) -> list[BaseTool]:
    """Each tool's text quotes the evidence, with what the graph knows of it.

    Our own agent gets six, whose artifact is the list of hits. A host gets the first four, and
    their citations as plain data, which its checkpointer can store.
    """

    def result(focus: Any, look: Callable[[Search], list[Hit]]) -> Result:
        aimed = replace(search(), focus=focus) if focus else search()
        found = look(aimed)
        cited = [asdict(sentence) for hit in found for sentence in hit.passage.sentences]
        return _text(found, aimed), found if hits else cited

    @tool(response_format="content_and_artifact")
    def recall(
        query: Annotated[str, "A few words on what to remember."], focus: Aim = None
    ) -> Result:
        """Search the narrator's recorded words for events, places, work and other memories."""
        return result(focus, lambda aimed: aimed.recall(query))

    @tool(response_format="content_and_artifact")
    def who_is(
        name: Annotated[str, "A name, or a role such as 'father'."], focus: Aim = None
    ) -> Result:
        """Look up what the narrator said about a person, by name or by role."""
        return result(focus, lambda aimed: aimed.who_is(name))

    @tool(response_format="content_and_artifact")
    def timeline(
        start: Annotated[int, "The first year."],
        end: Annotated[int, "The last year, included."],
        focus: Aim = None,
    ) -> Result:
        """List what the narrator dated to a range of years, in order."""
        return result(focus, lambda aimed: aimed.timeline(_year(start), _year(end)))

    @tool(response_format="content_and_artifact")
    def beliefs(topic: Annotated[str, "What the opinion is about."], focus: Aim = None) -> Result:
        """Look up the narrator's values, opinions and reasons for decisions on a topic."""
        return result(focus, lambda aimed: aimed.beliefs(topic))

    @tool(response_format="content_and_artifact")
    def stories(topic: Annotated[str, f"One of: {' '.join(TOPICS)}"], focus: Aim = None) -> Result:
        """Find the narrator's best stories on a broad topic."""
        return result(focus, lambda aimed: aimed.stories(topic))

    @tool(response_format="content_and_artifact")
    def life_course(kind: PeriodKind, focus: Aim = None) -> Result:
        """List all of the narrator's jobs, homes, schools or marriages, in order."""
        return result(focus, lambda aimed: aimed.life_course(kind))

    return [recall, who_is, timeline, beliefs, *([stories, life_course] if hits else [])]


def _year(year: int) -> int:
    return min(max(year, 0), 9999)


def _text(hits: Sequence[Hit], search: Search) -> str:
    blocks = []
    for number, hit in enumerate(hits, 1):
        passage = hit.passage
        place = {"chapter": passage.chapter, "page": passage.page, "at": passage.time}
        where = "".join(f", {name} {value}" for name, value in place.items() if value)
        block = [f"[{number}] {passage.source} {passage.span.start}-{passage.span.end}{where}"]
        if before := passage.asked or passage.lead:
            block.append(f"{before.speaker}: {one_line(before.quote)}")
        block.append(f"{passage.speaker}: {one_line(passage.text)}")
        block += _notes(passage, search.life)
        facts = (fact for fact in shown(search.store, hit.facts) if fact.triple)
        block += [f"- {f.kind}{f' {f.year}' if f.year else ''}: {f.sentence}" for f in facts]
        blocks.append("\n".join(block))
    return "\n\n".join(blocks) or "Nothing was recorded about that."


def _notes(passage: Passage, life: Life) -> Iterator[str]:
    """What the words alone don't show: whose they are, whom they are about, and when."""
    for said in filter(None, map(life.statement, passage.sentences)):
        person = life.person(said.about)
        who = lines.called(person) if person else "somebody else"
        if said.voice == "reported":
            yield f"- the words of {who}: {said.told}"
        elif said.voice == "wish":
            yield f"- only wished or guessed: {said.told}"
        elif person and said.antecedent:
            yield f"- about {who}: {said.told}"
        if said.when and said.when.how == "worked out":
            yield f"- in {said.when.year}: {said.told}"
