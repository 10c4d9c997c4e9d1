import json
import sys

from mcp import Client, StdioServerParameters

from tests.scripted import MAIN


async def test_the_sdks_client_asks_and_looks_up_over_stdio(rosa, home, pytestconfig):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-c", MAIN, "mcp", "--as-of", "1960"],
        env={"THINKPERSONA_HOME": str(home)},
        cwd=pytestconfig.rootpath,
    )
    async with Client(server) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == {"personas", "ask", "recall", "who_is", "timeline", "beliefs"}
        found = await client.call_tool("timeline", {"persona": "rosa", "start": 1950, "end": 1959})
        assert "I left the mill in 1952" in found.content[0].text
        asked = await client.call_tool("ask", {"persona": "rosa", "question": "Who ran the mill?"})
        assert "Haskell" in json.loads(asked.content[0].text)["citations"][-1]["quote"]
        refused = await client.call_tool("recall", {"persona": "nobody", "query": "x"})
        assert (refused.is_error, "no persona 'nobody'" in refused.content[0].text) == (True, True)
