"""`make test-gpu`. The models have a real architecture and random weights."""

import json
import math

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tests import tiny
from tests.gguf.test_pdd import ABLATED, PROMPT, assert_as_reference
from thinkpersona import Citation
from thinkpersona.gguf import native
from thinkpersona.gguf.convert import convert
from thinkpersona.gguf.engine import Engine
from thinkpersona.gguf.generation import Generation
from thinkpersona.training import policy, rapo, rewards, sft
from thinkpersona.training.recipe import Rapo, Recipe
from thinkpersona.training.rows import Row


@pytest.fixture
def offloading():
    assert native.gpus(), "llama.cpp finds no GPU. `thinkpersona doctor` says how to rebuild it."


@pytest.fixture
def cuda():
    if not torch.cuda.is_available():
        pytest.skip("training needs CUDA")


@pytest.mark.parametrize("family", ["llama", "qwen2"])
def test_offloaded_logits_match_the_cpus(offloading, tmp_path, family):
    tiny.decoder(tmp_path / "model", family)
    convert(str(tmp_path / "model"), path := tmp_path / "model.gguf", "F16")
    found = {}
    for layers in (0, 1, None):
        engine = Engine(path, gpu_layers=layers)
        assert engine.model.placement.startswith("CPU") == (layers == 0)
        job = Generation(prompt=PROMPT, max_tokens=4, forced=[9, 8, 7, 6], keep_logits=True)
        found[layers] = np.array(engine.complete(job).logits)
    assert max(np.abs(found[layers] - found[0]).max() for layers in (1, None)) < 0.1


def test_pdd_batches(offloading, tiny_gguf):
    assert_as_reference(Engine(tiny_gguf), PROMPT, ABLATED, 0.1)


@pytest.mark.parametrize("method", [sft, rapo])
def test_training_takes_steps_in_bf16(cuda, tiny_folder, tmp_path, write, monkeypatch, method):
    said = Citation(source="", start=0, end=5, quote="Cork.", speaker="Rosa")
    told = {"person": "rosa", "narrator": "Rosa", "tool_calls": [], "evidence": [said]}
    row = Row(**told, question="Where?", verdict="stated", answer="Cork.")
    small = Rapo(group=4, reply_tokens=8)
    recipe = Recipe(base=str(tiny_folder), rank=4, alpha=8, learning_rate=0.01, steps=3, rapo=small)
    weights = next(policy.base(recipe).adapted(recipe).get_input_embeddings().parameters())
    assert (weights.dtype, weights.device.type) == (torch.bfloat16, "cuda")
    # The real reward would need the checker's download.
    monkeypatch.setattr(rewards, "specific", lambda *given: len(given[-1][0]) / 50)
    monkeypatch.setattr(rewards.Form, "reply", lambda self, asked, output, cut: [output])
    method.train(write(row.model_dump_json(), "qra.jsonl"), recipe, tmp_path / "out", print)
    assert json.loads((tmp_path / "out/training.json").read_text())["steps"] == 3
    learned = load_file(tmp_path / "out/adapter_model.safetensors")
    assert all(0 < tensor.float().norm() < math.inf for tensor in learned.values())
