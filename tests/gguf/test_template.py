"""Chat templates of each kind, in our own words."""

import json
import shutil

import pytest
from tokenizers import Tokenizer

from tests import tiny
from thinkpersona import ChatGGUF
from thinkpersona.gguf.convert import convert
from thinkpersona.gguf.generation import Generation
from thinkpersona.gguf.template import Message, Renderer

TALK = [Message("system", "You are Rosa."), Message("user", "Where did you live?")]
TURNS = "{% for m in messages %}<{{ m.role }}>{{ m.content }}</>{% endfor %}"
PEEKING = (
    "{% set first = messages[0].content if messages[0].role == 'system' else '' %}"
    "{% if '/system_override' in first %}[{{ first.replace('/system_override', '') }}]"
    "{% else %}[Today is {{ strftime_now('%Y') }}. You are a helpful AI. {{ first }}{% endif %}"
    "{% for m in messages if m.role != 'system' %}<{{ m.role }}>{{ m.content }}</>{% endfor %}"
)


def rendered(template, messages=TALK, prefill=""):
    renderer = Renderer(template=template, tokenize=lambda text, _: list(text.encode()))
    return bytes(renderer.prompt(messages, prefill)).decode()


def test_a_template_that_would_add_to_our_system_message_is_told_not_to():
    assert rendered(PEEKING) == "[You are Rosa.]<user>Where did you live?</>"
    assert rendered(PEEKING, TALK[1:]) == "[]<user>Where did you live?</>"


def test_a_generation_block_renders_as_its_body():
    marked = TURNS.replace("{{ m.content }}", "{%- generation %}{{ m.content }}{% endgeneration %}")
    assert rendered(marked) == rendered(TURNS)


@pytest.mark.parametrize(
    ("opening", "closed"),
    [
        ("<assistant><think>{{ '\\n' }}", "<assistant><think>\n\n</think>\n\n"),
        ("<assistant><think></think>", "<assistant><think></think>"),
        ("{# <|channel|> #}<|start|>assistant", "<|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_the_reply_starts_past_any_thought(opening, closed):
    assert rendered(TURNS + opening, prefill="I").endswith(f"live?</>{closed}I")


@pytest.mark.parametrize(
    ("between", "spaced"), [("\n", "always"), (" ", "always"), ("\n", "first")]
)
def test_sentencepiece_gets_the_tokens_of_the_whole_text(tmp_path, tiny_folder, between, spaced):
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    tiny.sentencepiece(folder, spaced)
    (folder / "chat_template.jinja").write_text(tiny.CHATML.replace("}}\n{{", f"}}}}{between}{{{{"))
    convert(str(folder), tmp_path / "out.gguf", "F16")
    _, renderer = ChatGGUF(model=tmp_path / "out.gguf").loaded
    whole = "".join(f"<|im_start|>{role}{between}{text}<|im_end|>\n" for role, text in TALK)
    theirs = Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert renderer.prompt(TALK, "I") == theirs.encode(f"{whole}<|im_start|>assistant\nI").ids


def test_a_model_cannot_open_a_thought_of_its_own(tmp_path, tiny_folder, tiny_gguf):
    """The token that it would start with is renamed."""
    engine, renderer = ChatGGUF(model=tiny_gguf).loaded
    (first,) = engine.complete(Generation(prompt=renderer.prompt(TALK), max_tokens=1)).tokens
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    saved = json.loads((folder / "tokenizer.json").read_text())
    saved["added_tokens"].append({"id": first, "content": "<think>", "special": False})
    (folder / "tokenizer.json").write_text(json.dumps(saved))
    convert(str(folder), tmp_path / "out.gguf", "F16")
    model = ChatGGUF(model=tmp_path / "out.gguf", max_tokens=1)
    engine, renderer = model.loaded
    assert engine.complete(Generation(prompt=renderer.prompt(TALK), max_tokens=1)).tokens == [first]
    assert model.invoke(TALK).text != "<think>" == engine.model.piece(first).decode()
