"""An encoder with a LoRA and a new head that scores every token, as `Encoder.spans` runs it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel
from tokenizers import Tokenizer
from transformers import AutoModelForQuestionAnswering

from thinkpersona.gguf import convert_encoder, encoder, hub
from thinkpersona.gguf.checkpoint import ADAPTER_CONFIG, read_json
from thinkpersona.training import loop
from thinkpersona.training.recipe import Recipe


def tokenizer(recipe: Recipe, max_tokens: int) -> Tokenizer:
    made = Tokenizer.from_str(convert_encoder.tokenizer_json(hub.fetch(base(recipe))))
    return encoder.prepare(made, max_tokens)


def with_head(recipe: Recipe, biases: Sequence[float], *, keep_spans: bool = False) -> PeftModel:
    """An output for each of `biases`. With `keep_spans`, they follow the base's start and end."""
    torch.manual_seed(recipe.seed)
    plain = AutoModelForQuestionAnswering.from_pretrained(
        hub.fetch(base(recipe)), dtype=torch.float32
    )
    old, kept = plain.qa_outputs, 2 * keep_spans
    plain.qa_outputs = torch.nn.Linear(old.in_features, kept + len(biases))
    with torch.no_grad():
        plain.qa_outputs.weight.zero_()[:kept] = old.weight[:kept]
        plain.qa_outputs.bias.copy_(torch.cat([old.bias[:kept], torch.tensor(list(biases))]))
    return adapted(plain, recipe, "qa_outputs")


def goes_on(recipe: Recipe) -> bool:
    """Whether its base is the folder of an earlier run, whose adapter is trained further."""
    return Path(recipe.base, ADAPTER_CONFIG).is_file()


def base(recipe: Recipe) -> str:
    earlier = read_json(Path(recipe.base, ADAPTER_CONFIG)) if goes_on(recipe) else {}
    return str(earlier.get("base_model_name_or_path", recipe.base))


def adapted(plain: Any, recipe: Recipe, head: str) -> PeftModel:
    if goes_on(recipe):
        tuned = PeftModel.from_pretrained(plain, recipe.base, is_trainable=True)
        return tuned.to(loop.device()).eval()
    depth = plain.config.num_hidden_layers
    config = LoraConfig(
        r=recipe.rank,
        lora_alpha=recipe.alpha,
        target_modules=["query", "key", "value", "dense"],
        layers_to_transform=list(range(depth))[-(recipe.top_layers or depth) :],
        modules_to_save=[head],
    )
    model = PeftModel(plain, config).to(loop.device())
    model.peft_config["default"].base_model_name_or_path = recipe.base
    return model


def scores(model: PeftModel, rows: Sequence[Sequence[int]]) -> torch.Tensor:
    """(rows, tokens, outputs), for a RoBERTa or for texts of one segment."""
    plain = model.get_base_model()
    padding = plain.config.pad_token_id
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, padding)
    ids = ids.to(plain.device)
    states = plain.base_model(input_ids=ids, attention_mask=ids != padding).last_hidden_state
    logits: torch.Tensor = plain.qa_outputs(states)
    return logits
