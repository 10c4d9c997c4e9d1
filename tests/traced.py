"""The product's ways in, for `test_privacy.py`. Each scene prints a line and waits for one."""

import json
import os
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import httpx
from langchain_core.tracers.langchain import wait_for_all_tracers
from langgraph.graph import START, MessagesState, StateGraph

from tests import scripted
from tests.app.running import running
from thinkpersona import persona_node, persona_tools
from thinkpersona.app.cli import main
from thinkpersona.library import models

HOME = "Where did you grow up?"
# A lookup finds both answers, and the reply tells only the first.
TEXT = f"Q: {HOME}\nA: I grew up in Cork.\nQ: And work?\nA: Hats grew dear in Limerick."


def end(scene, said):
    wait_for_all_tracers()
    os.write(1, f"{json.dumps([scene, str(said)])}\n".encode())
    os.read(0, 2)


library, file = scripted.ScriptedLibrary(), Path(os.environ["THINKPERSONA_HOME"], "talk.txt")
file.write_text(TEXT)
rosa = library.build("rosa", [file], speaker="Rosa")
end("build", rosa.narrator)
end("ask", rosa.ask(HOME).text)
end("decide", rosa.decide("Sell hats?", ["Yes", "No"], model=scripted.OtherModel(pieces=["A"])))

with running(library) as served, httpx.Client(base_url=served.url, timeout=60) as http:
    asked = {"model": "rosa", "messages": [{"role": "user", "content": HOME}]}
    http.post("/api/personas/rosa/chats/one", json={"question": HOME}).raise_for_status()
    whole = http.post("/v1/chat/completions", json=asked).json()
end("app", whole["choices"][0]["message"]["content"])

for scene, shown in (("node", False), ("tools shown", True)):
    host = StateGraph(MessagesState).add_node("rosa", persona_node(rosa, show_tools=shown))
    end(scene, host.add_edge(START, "rosa").compile().invoke({"messages": HOME})["messages"][-1])
end("ask tool", persona_tools(rosa, ask=True)[-1].invoke({"question": HOME}))

os.environ["LANGCHAIN_HANDLER"] = "langchain"
end("old switch", rosa.ask(HOME).text)
del os.environ["LANGCHAIN_HANDLER"]

models.local = lambda: scripted.models(scripted.ScriptedVoice())
with redirect_stdout(StringIO()) as out:
    for arguments in (["build", "ann", str(file), "--speaker", "Ann"], ["ask", "ann", HOME]):
        with suppress(SystemExit):
            main(arguments)
end("commands", "Cork" in out.getvalue() or "")

os.environ |= {"THINKPERSONA_TRACING": "1", "LANGSMITH_TRACING": "true"}
end("allowed", library.build("tom", [file], speaker="Tom").narrator)
