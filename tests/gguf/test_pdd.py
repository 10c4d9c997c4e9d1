import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thinkpersona import InputError
from thinkpersona.gguf import cache, pdd
from thinkpersona.gguf.chat import ChatGGUF
from thinkpersona.gguf.engine import Engine
from thinkpersona.gguf.generation import Generation
from thinkpersona.gguf.template import Message

PARTS = [list(range(20 * n, 20 * n + 9)) for n in (1, 2, 3)]
PROMPT = [5, *PARTS[0], *PARTS[1], *PARTS[2], 7]
ABLATED = [[token for token in PROMPT if token not in part] for part in PARTS]


def next_scores(engine, tokens):
    job = engine.complete(Generation(prompt=tokens, max_tokens=1, keep_logits=True))
    logits = job.logits[0].astype(np.float64)
    return logits - np.logaddexp.reduce(logits)


def assert_as_reference(engine, prompt, ablated, tolerance):
    """The paper's steps as they are written: a stream at a time, and a token at a time."""
    plain = engine.complete(Generation(prompt=prompt, max_tokens=5)).tokens
    job = Generation(prompt=prompt, max_tokens=5, keep_logits=True)
    job, importance = pdd.steered(engine, job, ablated, pdd.Settings())
    engine.complete(job)

    def likelihood(given):
        return sum(next_scores(engine, given + plain[:n])[token] for n, token in enumerate(plain))

    expected = [max(likelihood(prompt) - likelihood(other), 0) for other in ablated]
    assert importance == pytest.approx(expected, abs=3 * tolerance)
    assert max(importance) > 0
    top, before = np.argsort(importance)[::-1][:2], np.zeros((2, 1))
    for n, token in enumerate(job.tokens):
        full = next_scores(engine, prompt + job.tokens[:n])
        gains = np.array([full - next_scores(engine, ablated[i] + job.tokens[:n]) for i in top])
        rewards = before + gains
        norm = np.linalg.norm(rewards, axis=0)
        steered = full + np.array(importance)[top] @ rewards / norm
        assert steered.max() - steered[token] <= tolerance
        assert np.median(np.abs(steered - job.logits[n])) <= tolerance
        before = gains[:, [token]]
    return plain, job.tokens


def test_batched_streams_equal_the_reference(tiny_gguf):
    plain, steered = assert_as_reference(Engine(tiny_gguf), PROMPT, ABLATED, 0.05)
    assert plain != steered


@pytest.mark.models
def test_batched_streams_equal_the_reference_on_a_real_model():
    engine, renderer = ChatGGUF(
        model=cache.prepared("HuggingFaceTB/SmolLM2-135M-Instruct", "F16")
    ).loaded
    traits = ["You are a ferry pilot.", "You love the sea.", "You hate hats."]

    def prompt(kept):
        return renderer.prompt([Message("system", " ".join(kept)), Message("user", "Your job?")])

    ablated = [prompt([t for t in traits if t != left]) for left in traits]
    assert_as_reference(engine, prompt(traits), ablated, 0.1)


@pytest.mark.parametrize(("importance", "beta"), [([0, 0], 1), ([3, 2], 1e9)])
def test_no_importance_or_a_huge_beta_is_plain_decoding(tiny_gguf, importance, beta):
    engine = Engine(tiny_gguf)
    steer = pdd.Alignment(np.float32(importance), pdd.Settings(beta=beta))
    job = Generation(prompt=PROMPT, max_tokens=8, shadows=ABLATED[:2], steer=steer)
    plain = engine.complete(Generation(prompt=PROMPT, max_tokens=8))
    assert engine.complete(job).tokens == plain.tokens


@given(st.integers(0, 999), st.integers(1, 4), st.floats(0.01, 100))
def test_the_rewards_properties(seed, k, scale):
    rng = np.random.default_rng(seed)
    importance, gains = np.float32(rng.uniform(0.1, 5, k)), np.float32(rng.normal(size=(k, 30)))
    gains[:, 0], gains[:, 1] = scale * importance, 0
    reward, bound = pdd.reward(importance, gains), np.linalg.norm(importance)
    assert np.abs(reward).max() <= bound * (1 + 1e-5)
    assert reward[:2] == pytest.approx([bound, 0], rel=1e-5)
    assert pdd.reward(importance, np.float32(scale) * gains) == pytest.approx(reward, abs=1e-4)
    assert pdd.reward(importance[:1], gains[:1]) == pytest.approx(importance[0] * np.sign(gains[0]))


def test_the_named_options(tiny_gguf):
    settings = pdd.parse("pdd:k=3,unit,cutoff=1")
    engine = Engine(tiny_gguf)
    job, _ = pdd.steered(engine, Generation(prompt=PROMPT, max_tokens=8), ABLATED, settings)
    assert (len(job.shadows), np.linalg.norm(job.steer.importance)) == (3, pytest.approx(1))
    plain = engine.complete(Generation(prompt=PROMPT, max_tokens=8))
    assert engine.complete(job).tokens == plain.tokens  # Only the likeliest token was left.
    for bad in ("pdd:k=0", "pdd:gamma=1", "beam"):
        with pytest.raises(InputError, match="pdd"):
            pdd.parse(bad)
