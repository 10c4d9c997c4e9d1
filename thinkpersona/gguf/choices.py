"""A model's choice among lettered options, and its rating on a scale."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np
from langchain_core.language_models import BaseChatModel

from thinkpersona.errors import RunError
from thinkpersona.gguf import remote, thought
from thinkpersona.gguf.chat import Loaded, chances, loaded
from thinkpersona.gguf.generation import Generation, log_softmax
from thinkpersona.gguf.template import Message
from thinkpersona.system import privacy

MAX_OPTIONS = len(ascii_uppercase)
_PREFILL = "The answer is"
_LETTER = re.compile(r"^\W*([A-Z])(?=[.):*]|\s*$)|(?i:answer|option|choice)\W*(?:is\W*)?([A-Z])\b")
_RATING = re.compile(r"\W*(?:[A-Za-z][^\d\n]{0,40}?)?(\d+)(?!\d|\.\d| ?(?:-|to) ?\d)")
_UNLISTED = -20.0  # the log-probability of a letter that a server's top twenty leave out


def weigh(model: BaseChatModel, prompt: Sequence[Message], options: Sequence[str]) -> list[float]:
    """The options follow the last message, once in each rotation.

    Averaging log-probabilities over the rotations cancels a model's liking for a letter, which
    in a small model outweighs its liking for any option. A model that gives none votes instead.
    """
    letters = ascii_uppercase[: len(options)]
    scores, votes = [], []
    for shift in range(len(options)):
        listed = (f"{x}. {options[(n + shift) % len(options)]}" for n, x in enumerate(letters))
        asked = "\n".join([prompt[-1].content, *listed, "Reply with the letter alone."])
        messages = [*prompt[:-1], Message("user", asked)]
        if local := loaded(model):
            scores.append(np.roll(_local(local, messages, letters), shift))
            continue
        text, given = _served(model, messages)
        if given and max(given, key=given.__getitem__) in letters:
            scores.append(np.roll([given.get(letter, _UNLISTED) for letter in letters], shift))
        if (match := _LETTER.search(text)) and (letter := match[1] or match[2]) in letters:
            votes.append((letters.index(letter) + shift) % len(options))
    if len(scores) == len(options):
        return [float(p) for p in np.exp(log_softmax(np.mean(scores, axis=0)))]
    if not votes:
        raise RunError("The model never replied with an option's letter. Try another --model.")
    return [votes.count(n) / len(votes) for n in range(len(options))]


def rating(judge: BaseChatModel, prompt: str, low: int, high: int) -> tuple[float | None, str]:
    """The mean of the scale's points, each by its probability, with the reply.

    Of a model that gives no probabilities it is the whole number that the reply opens with, and
    None if there is none in the range.
    """
    asked = [Message("user", f"{prompt}\nReply with one number from {low} to {high}.")]
    points = [str(point) for point in range(low, high + 1)]
    if loaded(judge):
        odds = chances(judge, asked, points, "Rating:")
        text = max(odds, key=odds.__getitem__)
    else:
        text, given = _served(judge, asked)
        # The first token of "10" may be a "1".
        if high > 9 or not given or max(given, key=given.__getitem__) not in points:
            match = _RATING.match(text)
            return int(match[1]) if match and str(int(match[1])) in points else None, text
        odds = {point: float(np.exp(given.get(point, _UNLISTED))) for point in points}
    return sum(int(point) * odds[point] for point in points) / sum(odds.values()), text


def parameters(model: BaseChatModel) -> int | None:
    """How many weights a local model has. A server doesn't say."""
    if not (local := loaded(model)):
        return None
    import llama_cpp

    return int(llama_cpp.llama_model_n_params(local.engine.model.weights))


def _local(model: Loaded, messages: Sequence[Message], letters: str) -> list[float]:
    engine, renderer = model
    job = Generation(prompt=renderer.prompt(messages, _PREFILL), max_tokens=1, keep_logits=True)
    scores = log_softmax(engine.complete(job).logits[0])
    return [float(scores[renderer.tokenize(f"is {letter}", False)[-1]]) for letter in letters]


def _served(model: BaseChatModel, messages: Sequence[Message]) -> tuple[str, dict[str, float]]:
    """The reply, and the log-probabilities of its first token where the server gives them."""
    asks = {"logprobs": True, "top_logprobs": 20} if hasattr(model, "top_logprobs") else {}
    with remote.explained(), privacy.untraced():
        try:
            reply = model.invoke(list(messages), None, stop=None, **asks)
        except Exception as error:
            if not asks or remote.status(error) not in (400, 403, 422):
                raise
            reply = model.invoke(list(messages))
    tokens = (reply.response_metadata.get("logprobs") or {}).get("content") or [{}]
    ranked = sorted(tokens[0].get("top_logprobs") or [], key=lambda entry: entry["logprob"])
    given = {word: entry["logprob"] for entry in ranked if len(word := entry["token"].strip()) == 1}
    first = ranked and len(ranked[-1]["token"].strip()) == 1
    return thought.speech(reply.text), given if first else {}
