"""LangChain's own conformance suites."""

import pytest
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests

from thinkpersona import persona_tools

ARGUMENTS = {
    "recall": {"query": "the mill"},
    "who_is": {"name": "boss"},
    "timeline": {"start": 1950, "end": 1959},
    "beliefs": {"topic": "promises"},
    "ask": {"question": "Where did you grow up?"},
}


class _Ours:
    @pytest.fixture(autouse=True, params=ARGUMENTS)
    def each_tool(self, request, rosa):
        self._tool = next(t for t in persona_tools(rosa, ask=True) if t.name == request.param)

    @property
    def tool_constructor(self):
        return self._tool

    @property
    def tool_invoke_params_example(self):
        return ARGUMENTS[self._tool.name]


class TestUnit(_Ours, ToolsUnitTests):
    pass


class TestIntegration(_Ours, ToolsIntegrationTests):
    pass
