"""A persona in a host graph: the host routes, and the invented Nora answers what it passes on."""

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph

from thinkpersona import persona_node


def route(state: MessagesState) -> str:
    return "desk" if "ticket" in state["messages"][-1].text else "nora"


def desk(state: MessagesState) -> MessagesState:
    return {"messages": [AIMessage("Museum tickets are sold at the front desk.")]}


builder = StateGraph(MessagesState)
builder.add_node("desk", desk)
builder.add_node("nora", persona_node("example"))
builder.add_conditional_edges(START, route, ["desk", "nora"])
graph = builder.compile()

if __name__ == "__main__":
    for question in ("Where do I buy a ticket?", "How long were you a captain?"):
        for chunk, _ in graph.stream({"messages": question}, stream_mode="messages"):
            print(chunk.text, end="", flush=True)
        print()
