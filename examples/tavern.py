"""Two invented game characters in one graph. Each answers from its own life, or makes it up."""

import tempfile
from pathlib import Path

from langgraph.graph import START, MessagesState, StateGraph

from thinkpersona import Library, persona_node

LIVES = {
    "Mira": "I am the smith of Orn. I lost my left eye to a spark when I was an apprentice.",
    "Tobb": "I work as the ferryman on the Black River. I am afraid of geese.",
}

with tempfile.TemporaryDirectory() as folder:
    library, builder = Library(folder), StateGraph(MessagesState)
    for name, life in LIVES.items():
        (file := Path(folder, f"{name}.txt")).write_text(life, encoding="utf-8")
        library.build(name, [file], speaker=name)
        builder.add_node(name, persona_node(name, mode="improvise", library=library))
    graph = builder.add_edge(START, "Mira").add_edge("Mira", "Tobb").compile()

    for message in graph.invoke({"messages": "What is your work?"})["messages"][1:]:
        verdict = message.response_metadata["thinkpersona"]["verdict"]
        print(f"{message.name} ({verdict}): {message.text}")
