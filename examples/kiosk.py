"""A museum kiosk with two invented personas, a supervisor, and the words behind each reply."""

import tempfile
from collections.abc import Sequence

from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph

from thinkpersona import Library, Persona, persona_node

KEEPER = """\
Interviewer: What was your work?

Abel Marsh: I kept the lighthouse on Tern Rock for nineteen years.

Interviewer: How did you keep the lamp turning?

Abel Marsh: I wound the clockwork by hand every four hours. I never once slept a night through.
"""


def kiosk(personas: Sequence[Persona]):
    """A visitor talks with whoever they name, or else with whoever last had an answer."""
    names = [persona.name for persona in personas]

    def supervisor(state: MessagesState) -> str:
        messages = state["messages"]
        at = max(n for n, message in enumerate(messages) if message.type == "human")
        replies = [grounds(message) for message in messages[at + 1 :]]
        if replies and replies[-1]["verdict"] != "unknown":
            return END
        said = "".join(c if c.isalnum() else " " for c in messages[at].text.casefold()).split()
        named = [p.name for p in personas if p.narrator.split()[0].casefold() in said]
        earlier = [grounds(message) for message in messages[:at] if message.type == "ai"]
        last = [each["persona"] for each in earlier if each["verdict"] != "unknown"][-1:]
        # What one never recorded goes to the next, unless it was asked of somebody by name.
        tried = {reply["persona"] for reply in replies}
        return next((name for name in named or last + names if name not in tried), END)

    builder = StateGraph(MessagesState)
    for persona in personas:
        builder.add_node(persona.name, persona_node(persona))
    for start in (START, *names):
        builder.add_conditional_edges(start, supervisor, [*names, END])
    return builder.compile(checkpointer=InMemorySaver())


def grounds(message: AIMessage) -> dict:
    return message.response_metadata["thinkpersona"]


def screen(message: AIMessage, personas: Sequence[Persona]) -> str:
    """A reply, and under it each citation among the words around it."""
    about = grounds(message)
    persona = next(each for each in personas if each.name == about["persona"])
    lines = [f"{about['narrator']}: {message.text}"]
    for citation in about["citations"]:
        before, quote, after = persona.around(citation, 40)
        lines.append(f"    {citation['source']}: " + " ".join(f"{before}[{quote}]{after}".split()))
    return "\n".join(lines)


def visit(personas: Sequence[Persona], questions: Sequence[str]) -> None:
    graph, config = kiosk(personas), {"configurable": {"thread_id": "a visitor"}}
    for question in questions:
        print(f"> {question}")
        for step in graph.stream({"messages": question}, config, stream_mode="updates"):
            for update in step.values():
                print(screen(update["messages"][0], personas))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        interview = Document(KEEPER, metadata={"source": "abel-marsh.txt"})
        abel = Library(folder).build("abel", [interview], speaker="Abel Marsh")
        nora = Library().open("example")
        nora.load()  # before the doors open
        asked = ["Who taught you to row?", "How often did you wind the clockwork?"]
        visit([nora, abel], [*asked, "Nora, how long were you a captain?"])
