"""The `look_up` node. A prompted model calls the tools itself; for ours the listener chooses."""

from collections.abc import Sequence
from dataclasses import replace

from langgraph.runtime import Runtime

from thinkpersona.agent.look_up import calls
from thinkpersona.agent.look_up.calls import Call
from thinkpersona.agent.state import Context, Part, State, Update
from thinkpersona.agent.weigh.courses import COURSES
from thinkpersona.tools import lines
from thinkpersona.tools.search import Focus, Hit, Search

_BY_TOPIC = ("stories", "life_course")  # Another argument makes these another lookup.


def look_up(state: State, runtime: Runtime[Context]) -> Update:
    run, part = runtime.context, state.part
    question = part.question
    with run.trace.timed("plan"):
        due = _again(state, run) if state.looks else _first(part, run.search)
        if run.voice.prompted and not part.goes_on:
            returned = [lines.text(hit.passage, run.search.life) for hit in state.hits]
            own = run.voice.plan(question.text, state.calls, returned)
            # A model often takes the wrong tool, so the listener's is used as well.
            used = {call.name for call in own if call.name not in _BY_TOPIC}
            kept = [call for call in due if call.name not in used and call not in own]
            due = [*own, *(replace(call, forced=True) for call in kept)]

    seen = frozenset(hit.passage.id for hit in state.hits)
    focus = Focus(question=question.text, topics=question.topics, near=part.near, seen=seen)
    found: dict[str, Hit] = {}
    for call in due:
        run.check_cancelled()
        request = {"name": call.name, "args": {**call.args, "focus": focus}}
        with run.trace.timed("tools"):
            result = run.tools[call.name].invoke({"type": "tool_call", "id": "", **request})
        run.trace.called(call, result.text)
        if call.name != "life_course":  # Its periods are read from the graph, and not weighed.
            found |= {hit.passage.id: hit for hit in result.artifact}
    unread = sorted(found.values(), key=lambda hit: -hit.rank)
    return {"unread": unread, "hits": state.hits + unread, "calls": state.calls + due}


def _first(part: Part, search: Search) -> list[Call]:
    question = part.question
    topic = next(iter(question.topics), "")
    if part.goes_on:
        return [Call("stories", {"topic": topic or "joy"})]
    if question.kind == "between" and (call := calls.timeline(question.text)):
        return [call]
    if question.kind == "person" and (people := search.people(question.text)):
        return [Call("who_is", {"name": people[0].name or people[0].role})]
    course = []
    if search.use_graph and topic in COURSES and question.kind in ("list", "before", "after"):
        course = [Call("life_course", {"kind": COURSES[topic]})]
    if topic in ("beliefs", "faith") and question.kind in ("story", "fact"):
        return [Call("beliefs", {"topic": question.text})]
    if topic and question.kind in ("story", "list") and not question.leans:
        return [*course, Call("stories", {"topic": topic})]
    return [*course, Call("recall", {"query": question.text})]


def _again(state: State, run: Context) -> list[Call]:
    """Nothing that was returned answers. Go on from what it holds, or come at it another way."""
    question = state.part.question
    if run.mode == "infer":
        return [Call("beliefs", {"topic": question.text})]
    made = {call.name for call in state.calls}
    if "who_is" not in made and (name := _named(question.text, state.hits, run.search)):
        return [Call("who_is", {"name": name})]
    if question.topics and "stories" not in made:
        return [Call("stories", {"topic": next(iter(question.topics))})]
    return [Call("recall", {"query": question.text})]


def _named(question: str, hits: Sequence[Hit], search: Search) -> str:
    """Whoever was asked about by role, and whom the passages name: "your boss" is Mr. Haskell."""
    returned = {sentence for hit in hits for sentence in hit.passage.sentences}
    people = (p for p in search.people(question) if p.name and returned.intersection(p.mentions))
    return next((person.name for person in people), "")
