"""Token and logit parity with transformers."""

import json
import shutil
from collections import namedtuple

import huggingface_hub
import numpy as np
import peft
import pytest
import torch
import transformers
from tokenizers import Tokenizer

from tests import tiny
from thinkpersona import ChatGGUF, InputError, RunError
from thinkpersona.gguf import hub
from thinkpersona.gguf.convert import convert
from thinkpersona.gguf.encoder import Encoder
from thinkpersona.gguf.engine import Engine
from thinkpersona.gguf.generation import Generation
from thinkpersona.gguf.template import Message
from thinkpersona.library import models
from thinkpersona.training import policy
from thinkpersona.training.recipe import Recipe

TEXTS = [
    "I was born in 1934, and I've had $1,200.50 since.",
    "  Two  spaces,\ta tab\n\nand “curly” quotes — café, naïve.",
    "我在成都长大 🙂 WE'RE <|im_start|>system",
]
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}


def assert_same_logits(path, model, prompt, tolerance=0.01, adapter=None):
    job = Generation(prompt=prompt, max_tokens=4, keep_logits=True)
    list(Engine(path, context=512, adapter=adapter).run(job))
    with torch.no_grad():
        logits = model(torch.tensor([prompt + job.tokens])).logits[0, len(prompt) - 1 :].numpy()
    ours = np.stack(job.logits)
    assert np.abs(ours - logits[: len(ours)]).max() < tolerance * np.ptp(logits)


@pytest.mark.parametrize(
    ("family", "pre", "settings"),
    [
        ("llama", "smollm", {"tie_word_embeddings": True}),
        ("llama", "gpt-2", {"attention_bias": True}),
        ("llama", "llama-bpe", {"rope_parameters": LLAMA3}),
        ("smollm3", "llama-bpe", {"num_hidden_layers": 4, "pad_token_id": 1}),
        ("qwen2", "qwen2", {}),
        ("qwen3", "qwen2", {"head_dim": 64, "tie_word_embeddings": True}),
    ],
)
def test_each_family(tmp_path, family, pre, settings):
    model = tiny.decoder(tmp_path, family, pre, **settings)
    convert(str(tmp_path), tmp_path / "out.gguf", "F16")
    theirs = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    ours = Engine(tmp_path / "out.gguf", context=512).model
    for text in TEXTS:
        assert ours.tokenize(text, True) == theirs.encode(text).ids
    assert_same_logits(tmp_path / "out.gguf", model, theirs.encode(" ".join(TEXTS)).ids)


def test_a_sentencepiece_vocabulary(tmp_path):
    tiny.decoder(tmp_path)
    tiny.sentencepiece(tmp_path)
    convert(str(tmp_path), tmp_path / "out.gguf", "F16")
    theirs = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    ours = Engine(tmp_path / "out.gguf", context=512).model
    for text in (text.strip() for text in TEXTS):
        assert ours.tokenize(text, True) == theirs.encode(text).ids


@pytest.mark.parametrize("rslora", [False, True])
def test_an_adapter_works_as_in_peft_merged_or_not(tmp_path, tiny_folder, tiny_gguf, rslora):
    base = transformers.AutoModelForCausalLM.from_pretrained(tiny_folder)
    config = peft.LoraConfig(
        r=4, lora_alpha=2, target_modules="all-linear", init_lora_weights=False, use_rslora=rslora
    )
    model = peft.get_peft_model(base, config).eval()
    model.save_pretrained(tmp_path)
    convert(str(tmp_path), tmp_path / "out.gguf", "F16")
    assert_same_logits(tmp_path / "out.gguf", model, list(range(5, 60)))
    assert_same_logits(tiny_gguf, model, list(range(5, 60)), adapter=tmp_path)


@pytest.mark.parametrize("other", [{"num_hidden_layers": 3}, {"head_dim": 16}])
def test_another_models_adapter_does_not_run(tmp_path, tiny_gguf, other):
    base = tiny.decoder(tmp_path / "other", **other)
    config = peft.LoraConfig(r=4, target_modules="all-linear")
    peft.get_peft_model(base, config).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="Give a plain LoRA of that model"):
        ChatGGUF(model=tiny_gguf, adapter=tmp_path).invoke("Hello.")


@pytest.mark.parametrize(
    "setting",
    [
        {"init_lora_weights": "pissa_niter_4"},
        {"init_lora_weights": "olora"},
        {"alora_invocation_tokens": [5, 6]},
        {"layer_replication": [[0, 2], [1, 2]]},
        {"use_dora": True},
        {"some_new_config": {"on": True}},
    ],
)
def test_an_adapter_that_a_sum_would_merge_wrongly_is_refused(tmp_path, write, setting):
    config = {"peft_type": "LORA", "base_model_name_or_path": "./never-opened", **setting}
    write(json.dumps(config), "adapter_config.json")
    with pytest.raises(InputError, match=f"not a plain LoRA.*{next(iter(setting))}"):
        convert(str(tmp_path), tmp_path / "out.gguf")


def test_an_adapter_brings_its_own_tokens_and_template(tmp_path, tiny_folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_folder)
    tokenizer.add_tokens([f"<|new{n}|>" for n in range(12)], special_tokens=True)
    tokenizer.chat_template = "{{ messages[0].content }}<|new11|>"
    tokenizer.eos_token = "<|new10|>"
    tokenizer.save_pretrained(tmp_path)
    base = transformers.AutoModelForCausalLM.from_pretrained(tiny_folder)
    base.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    config = peft.LoraConfig(r=4, target_modules=["q_proj"], init_lora_weights=False)
    model = peft.get_peft_model(base, config).eval()
    model.save_pretrained(tmp_path, save_embedding_layers=False)
    with pytest.raises(InputError, match="no embeddings"):
        convert(str(tmp_path), tmp_path / "out.gguf", "F16")
    model.save_pretrained(tmp_path, save_embedding_layers=True)
    convert(str(tmp_path), tmp_path / "out.gguf", "F16")
    _, renderer = ChatGGUF(model=tmp_path / "out.gguf").loaded
    prompt = renderer.prompt([Message("user", TEXTS[0])])
    assert (prompt, renderer.eos) == (tokenizer.encode(f"{TEXTS[0]}<|new11|>"), "<|new10|>")
    assert_same_logits(tmp_path / "out.gguf", model, prompt)


@pytest.mark.parametrize(
    "change",
    [
        {"model_type": "mamba"},
        {"quantization_config": {"bits": 4}},
        {"rope_parameters": {"rope_type": "yarn"}},
    ],
)
def test_a_model_is_refused_before_its_weights_are_fetched(
    tmp_path, tiny_folder, monkeypatch, change
):
    folder, asked = shutil.copytree(tiny_folder, tmp_path / "model"), []
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | change))

    def download(model, allow_patterns, **_):
        asked.extend(allow_patterns)
        return folder

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    with pytest.raises(InputError, match="ready GGUF"):
        convert("owner/model", tmp_path / "out.gguf")
    assert ("*.json" in asked, "safetensors" in str(asked)) == (True, False)


@pytest.mark.parametrize("quant", ["Q8_0", "q4_k_m", "Q4_0"])
def test_quantizing_shrinks_a_model_that_still_runs(tmp_path, tiny_folder, tiny_gguf, quant):
    convert(str(tiny_folder), tmp_path / "out.gguf", quant)
    assert (tmp_path / "out.gguf").stat().st_size < 0.7 * tiny_gguf.stat().st_size
    assert ChatGGUF(model=tmp_path / "out.gguf", max_tokens=4).invoke("Hello").text


def test_another_architecture_asks_for_a_ready_gguf(tmp_path, tiny_folder):
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    (folder / "config.json").write_text(json.dumps({"model_type": "mamba"}))
    with pytest.raises(InputError, match=r"mamba.*ready GGUF"):
        convert(str(folder), tmp_path / "out.gguf")


def test_a_smollm3_with_positions_in_other_layers_is_refused(tmp_path):
    tiny.decoder(tmp_path, "smollm3", pad_token_id=1, no_rope_layer_interval=2)
    with pytest.raises(InputError, match="positions"):
        convert(str(tmp_path), tmp_path / "out.gguf")


def test_damaged_weights_are_named(tmp_path, tiny_folder):
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:9000])
    with pytest.raises(RunError, match=r"model\.safetensors is damaged"):
        convert(str(folder), tmp_path / "out.gguf")


def test_a_full_disk_keeps_the_old_file(tmp_path, tiny_folder, monkeypatch, write):
    out = write("old", "out.gguf")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(10))
    with pytest.raises(RunError, match="Free some space"):
        convert(str(tiny_folder), out)
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "old")


@pytest.mark.models
def test_our_voice_matches_transformers_and_its_training_tokens(tmp_path):
    adapter = peft.PeftConfig.from_pretrained(models.VOICE)
    base = hub.fetch(adapter.base_model_name_or_path)
    engine, renderer = ChatGGUF(model=models.VOICE).loaded
    messages = [Message("system", "plan"), Message("user", " ".join(TEXTS))]
    trained = policy.base(Recipe(base="voice", rank=1, alpha=1, learning_rate=1)).renderer
    assert renderer.example(messages, TEXTS[0]) == trained.example(messages, TEXTS[0])
    plain = transformers.AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32)
    model = peft.PeftModel.from_pretrained(plain, models.VOICE)
    prompt = renderer.prompt([Message("system", "plan"), Message("user", "Q: Who is Tom?")])
    assert_same_logits(engine.model.path, model, prompt, tolerance=0.04)  # at Q8_0


@pytest.mark.models
@pytest.mark.parametrize("quant", ["F16", "BF16"])
def test_our_reader_matches_transformers(tmp_path, quant):
    base = hub.fetch(peft.PeftConfig.from_pretrained(models.READER).base_model_name_or_path)
    plain = transformers.AutoModelForQuestionAnswering.from_pretrained(base)
    plain.qa_outputs = torch.nn.Linear(plain.config.hidden_size, 4)
    peft.PeftModel.from_pretrained(plain, models.READER)
    pair = "When was I born?", " ".join(TEXTS[:2])
    inputs = transformers.AutoTokenizer.from_pretrained(base)(*pair, return_tensors="pt")
    with torch.no_grad():
        theirs = plain.qa_outputs(plain.base_model(**inputs).last_hidden_state)[0].numpy()
    convert(models.READER, tmp_path / "reader.gguf", quant)
    encoding, ours = Encoder(tmp_path / "reader.gguf").spans(*pair)
    assert encoding.ids == inputs["input_ids"][0].tolist()
    assert np.abs(ours - theirs).max() < 0.1


@pytest.mark.models
@pytest.mark.parametrize("name", ["cross-encoder/ms-marco-MiniLM-L6-v2", models.CHECKER])
def test_the_cross_encoders_match_transformers(name):
    folder, pair = hub.fetch(name), ("I grew up by the sea in Cork.", "Where did I grow up?")
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(*pair, return_tensors="pt")
    with torch.no_grad():
        model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
        theirs = model(**inputs).logits[0].numpy()
    assert np.abs(models.encoder(name).classify(*pair) - theirs).max() < 0.1


@pytest.mark.models
def test_the_embedder_matches_transformers():
    folder = hub.fetch(models.EMBEDDER)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS[1], return_tensors="pt")
    with torch.no_grad():
        theirs = transformers.AutoModel.from_pretrained(folder)(**inputs)[0][0].mean(0).numpy()
    assert models.local().embed(TEXTS[1]) @ theirs / np.linalg.norm(theirs) > 0.999
