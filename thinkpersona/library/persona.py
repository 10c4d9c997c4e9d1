"""A built persona, ready to be asked."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from thinkpersona.agent.reply import Reply
from thinkpersona.agent.verdicts import Mode, Reader, Reasoning
from thinkpersona.graph.schema import Citation
from thinkpersona.library import contents
from thinkpersona.library.runtime import Runtime

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from thinkpersona.methods.decision import Decision

__all__ = ["Persona"]


class Persona:
    """Get one from a `Library`. It keeps no conversation, so threads may share it."""

    def __init__(self, runtime: Runtime) -> None:
        self.name = runtime.name
        self.runtime = runtime

    @property
    def narrator(self) -> str:
        """The person whose words these are."""
        return self.runtime.narrator

    def ask(
        self,
        question: str,
        *,
        history: Sequence[Reply] = (),
        mode: Mode | None = None,
        as_of: int | str | None = None,
        model: "BaseChatModel | str | Path | None" = None,
        reader: Reader | None = None,
        reasoning: Reasoning = "plain",
        decoding: str = "plain",
        on_text: Callable[[str], None] | None = None,
        on_trace: Callable[[dict[str, Any]], None] | None = None,
    ) -> Reply:
        """Answer from the recorded words.

        `history` is the earlier replies of the same conversation. `as_of` is a year, "age 12" or
        "chapter 3". `reasoning` may be "psy-cot", and `decoding` "pdd". `on_text` gets each
        sentence once it has passed the check, and `on_trace` gets the trace even if the turn fails.
        """
        agent = self.runtime.agent(
            mode=mode,
            as_of=as_of,
            model=model,
            reader=reader,
            reasoning=reasoning,
            decoding=decoding,
        )
        return agent.respond(question, history, on_text, on_trace)

    def decide(
        self,
        scenario: str,
        options: Sequence[str],
        *,
        description: Literal["graph", "merge", "update"] = "graph",
        as_of: int | str | None = None,
        model: "BaseChatModel | str | Path | None" = None,
    ) -> "Decision":
        """Guess which option the person would choose, by CHARMAP.

        They are described by the graph's facts, by merged summaries, or by one updated summary.
        """
        from thinkpersona.methods import decision
        from thinkpersona.methods.charmap import Dilemma

        given = () if isinstance(options, str) else tuple(options)
        dilemma = Dilemma(character=self.narrator, scenario=scenario, options=given)
        chat = self.runtime.models().choose(model)
        return decision.decide(chat, self.runtime.search(as_of), dilemma, description)

    def load(self, model: "BaseChatModel | str | Path | None" = None) -> None:
        """Download and load the models now, so that the first visitor doesn't wait for them."""
        self.runtime.models().load(model)

    def sources(self) -> list[contents.Source]:
        return contents.sources(self.runtime.store)

    def facts(self) -> list[contents.Fact]:
        """As `show` gives them: a triple where its words bear it out, and else those words."""
        return contents.facts(self.runtime.store)

    def stories(self) -> list[contents.Story]:
        return contents.stories(self.runtime.store)

    def people(self) -> list[contents.Person]:
        return contents.people(self.runtime.store)

    def around(
        self, citation: Citation | Mapping[str, Any], characters: int = 300
    ) -> contents.Around:
        """The source's words before and after a citation, up to so many characters each."""
        return contents.around(self.runtime.store, citation, characters)
