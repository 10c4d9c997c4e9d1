"""LangChain's own conformance suites."""

import pytest
from langchain_tests.integration_tests import ChatModelIntegrationTests
from langchain_tests.unit_tests import ChatModelUnitTests

from thinkpersona import ChatGGUF


class _Ours:
    chat_model_class = ChatGGUF
    supports_model_override = False

    @property
    def chat_model_params(self):
        return {"model": "HuggingFaceTB/SmolLM2-135M-Instruct"}


class TestUnit(_Ours, ChatModelUnitTests):
    @pytest.mark.xfail(reason="It is a timed benchmark.", run=False)
    def test_init_time(self): ...


@pytest.mark.models
class TestIntegration(_Ours, ChatModelIntegrationTests):
    size = "135M"

    @pytest.fixture(autouse=True)
    def _size(self, request):
        # The smallest model rambles on inside these calls' strings, until the token limit.
        if any(word in request.node.name for word in ("structured", "unicode", "agent_loop")):
            self.size = "360M"

    @property
    def chat_model_params(self):
        return {"model": f"HuggingFaceTB/SmolLM2-{self.size}-Instruct"}

    @pytest.mark.xfail(reason="It is a timed benchmark.", run=False)
    def test_stream_time(self): ...
