"""Score a turn's tool calls with agentevals (pip install agentevals), which reads it unchanged."""

from agentevals.trajectory.match import create_trajectory_match_evaluator
from langchain_core.messages import AIMessage

from thinkpersona import Library

reply = Library().open("example").ask("Who was Bernadette Roy?")
expected = [AIMessage("", tool_calls=[{"name": "who_is", "args": {}, "id": "1"}])]
match = create_trajectory_match_evaluator(
    trajectory_match_mode="superset", tool_args_match_mode="ignore"
)
score = match(outputs=reply.trace["messages"], reference_outputs=expected)["score"]
print(f"{reply.text}\nLooked the person up: {score}")
