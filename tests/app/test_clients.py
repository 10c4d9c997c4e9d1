"""Requests shaped as Open WebUI and SillyTavern shape theirs. Both were seen to send these."""

import json

import httpx
import openai
import pytest

from tests.app.running import running
from tests.scripted import OtherModel
from thinkpersona.agent.reply import Reply
from thinkpersona.app.server import clients
from thinkpersona.app.server.limits import Limits
from thinkpersona.gguf.template import Message
from thinkpersona.graph.schema import Citation

HOME = "Where did you grow up?"
ASKED, SAID = Message("user", HOME), Message("assistant", "In Cork.")
CONTINUE = "[Continue your last message without repeating its original content.]"
IMPERSONATE = Message("system", "[Write your next reply from the point of view of Ann, using...]")


@pytest.fixture
def served(rosa, library):
    with running(library) as served:
        yield served


@pytest.fixture
def ask(served):
    def ask(*messages, **settings):
        listed = [message._asdict() for message in messages]
        return client.chat.completions.create(model="rosa", messages=listed, **settings)

    with openai.OpenAI(base_url=f"{served.url}/v1", api_key="unused", max_retries=0) as client:
        yield ask


@pytest.fixture
def sent():
    sent = clients.SentReplies()
    sent.keep("rosa", SAID.content, Reply(question=HOME, text=SAID.content, verdict="corrected"))
    return sent


@pytest.mark.parametrize(("token", "statuses"), [("t" * 16, [200, 401]), ("short", [403, 403])])
def test_a_named_host_needs_a_strong_token(library, token, statuses):
    with running(library, token=token) as served:
        named = {"host": "host.docker.internal:8765"}
        keys = ({"authorization": f"Bearer {key}"} for key in (token, "wrong"))
        found = [httpx.get(f"{served.url}/v1/models", headers=named | key) for key in keys]
    assert [response.status_code for response in found] == statuses


@pytest.mark.parametrize(
    "answer", [{"title": HOME}, {"tags": ["rosa"]}, {"follow_ups": []}, {"queries": []}, {}]
)
def test_a_clients_own_task_costs_no_turn(ask, served, monkeypatch, answer):
    monkeypatch.setattr(served.turns, "start", None)
    task = f"### Task:\nDo it.\nJSON format: {json.dumps(dict.fromkeys(answer))}\n"
    task += f'<chat_history>\nUSER: {HOME}\nASSISTANT: A "title".\n</chat_history>'
    assert json.loads(ask(Message("user", task)).choices[0].message.content) == answer


@pytest.mark.parametrize(
    "ending",
    [[], [Message("system", CONTINUE)], [Message("user", CONTINUE)], [Message("system", "Go on")]],
)
def test_continue_asks_for_more(sent, ending):
    talk = clients.understand("rosa", [ASKED, SAID, *ending], sent)
    assert (talk.question, [reply.verdict for reply in talk.history]) == (
        clients.MORE,
        ["corrected"],
    )


def test_a_continued_message_is_known_as_its_parts(sent):
    sent.keep("rosa", "By the sea.", Reply(question=clients.MORE, text="", verdict="inferred"))
    talk = clients.understand("rosa", [ASKED, Message("assistant", "In Cork. By the sea.")], sent)
    assert [reply.verdict for reply in talk.history] == ["corrected", "inferred"]


def test_a_continuation_starts_below_the_last_quotation(ask, served):
    served.cite = True
    first = ask(ASKED).choices[0].message.content
    more = ask(ASKED, Message("assistant", first)).choices[0].message.content
    chunks = ask(ASKED, Message("assistant", first), stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == more
    assert (first[0].isspace(), more[:2], more[2].isspace()) == (False, "\n\n", False)
    known, rest = served.recent.within("rosa", HOME, first + more)
    assert (len(known), rest) == (2, "")


def test_after_a_restart_a_continued_message_is_heard_without_its_quotations():
    said = Message("assistant", "In Cork.\n\n> “Cork.” — a.txt\n\nBy the sea.\n\n> “Sea.” — a.txt")
    (earlier,) = clients.understand("rosa", [ASKED, said], clients.SentReplies()).history
    assert earlier.text == "In Cork.\n\nBy the sea."


def test_in_a_group_the_question_stands_after_another_has_answered(sent):
    nudge = Message("system", "[Write the next reply only as Tom.]")
    assert clients.understand("tom", [ASKED, SAID, nudge], sent).question == HOME


def test_impersonate_is_not_answered_as_the_narrator(ask):
    with pytest.raises(openai.BadRequestError, match="only for its narrator"):
        ask(ASKED, SAID, IMPERSONATE)


def test_stop_max_tokens_and_n_are_heeded(ask):
    whole = ask(ASKED, max_tokens=-1).choices[0].message.content
    first, second = whole.split()[:2]
    assert ask(ASKED, stop=f" {second}").choices[0].message.content == first
    chunks = [chunk.choices[0] for chunk in ask(ASKED, max_tokens=3, stream=True)]
    short = "".join(chunk.delta.content or "" for chunk in chunks)
    assert (whole.startswith(f"{short} "), 0 < len(short) <= 12) == (True, True)
    assert chunks[-1].finish_reason == "length"
    with pytest.raises(openai.BadRequestError, match="one reply"):
        ask(ASKED, n=2)


def test_a_stop_may_span_pieces_and_a_false_start_is_released():
    limits = Limits([". Then", "?!"], None)
    assert [limits.release(p) for p in ("One.", " Two.", " Then", " x")] == ["One", ". Two", "", ""]
    limits = Limits(["?!"], None)
    assert [limits.release("So?"), limits.release("", last=True)] == ["So", "?"]


def test_quotations_follow_a_reply_and_it_is_still_known(ask, served):
    assert "\n> " not in ask(ASKED).choices[0].message.content
    served.cite = True
    text = "".join(chunk.choices[0].delta.content or "" for chunk in ask(ASKED, stream=True))
    assert "I grew up in Cork." in text.partition("\n\n> “")[2]
    assert text.endswith("rosa.txt")
    (earlier,), rest = served.recent.within("rosa", HOME, text)
    assert (bool(earlier.citations), rest) == (True, "")
    plain = ask(ASKED, extra_body={"thinkpersona": {"cite": False}})
    assert plain.choices[0].message.content == earlier.text


def test_a_quotation_stays_text():
    cited = Citation(source="a.txt", start=0, end=1, quote="![x](y)\n\n<img>", speaker=None)
    assert clients.quotations([cited]) == "\n\n> “!\\[x\\]\\(y\\) &lt;img>” — a.txt"


def test_a_model_servers_reset_is_its_failure_and_no_cancelling(ask, library, rosa):
    class Resetting(OtherModel):
        def _generate(self, *_, **__):
            raise ConnectionResetError

        _stream = _generate

    library.voice = Resetting(pieces=[])
    with pytest.raises(openai.InternalServerError, match="broke off"):
        ask(ASKED)
