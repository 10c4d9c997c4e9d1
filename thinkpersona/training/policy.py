"""The model that is trained: any Hugging Face chat model under a LoRA, new or continued."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.pytorch_utils import Conv1D

from thinkpersona.errors import InputError
from thinkpersona.gguf import hub
from thinkpersona.gguf.checkpoint import ADAPTER_CONFIG, read_json
from thinkpersona.gguf.template import Renderer
from thinkpersona.library import models
from thinkpersona.training import loop
from thinkpersona.training.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Base:
    name: str
    folder: Path
    adapter: Path | None  # to go on from
    tokenizer: Any

    @property
    def style(self) -> str | None:
        file = (self.adapter or self.folder) / hub.STYLE
        return file.read_text().strip() if file.exists() else None

    @property
    def renderer(self) -> Renderer:
        """The renderer of inference, over transformers' tokenizer."""
        return Renderer(
            template=self.tokenizer.chat_template,
            tokenize=lambda text, special: self.tokenizer.encode(
                text, add_special_tokens=False, split_special_tokens=not special
            ),
            bos=self.tokenizer.bos_token or "",
            eos=self.tokenizer.eos_token or "",
        )

    def adapted(self, recipe: Recipe) -> PeftModel:
        torch.manual_seed(recipe.seed)
        dtype = torch.bfloat16 if loop.on_gpu_unless(recipe.bf16) else torch.float32
        with loop.memory_advice():
            try:
                plain = AutoModelForCausalLM.from_pretrained(self.folder, dtype=dtype)
            except (OSError, ValueError) as error:
                raise InputError(
                    f"transformers can't load {self.name} as a language model. "
                    "Choose a --base with safetensors weights."
                ) from error
            if self.adapter:
                model = PeftModel.from_pretrained(plain, self.adapter, is_trainable=True)
            else:
                model = PeftModel(plain, _lora(plain, recipe))
            model.peft_config["default"].base_model_name_or_path = self.name
            return model.to(loop.device()).eval()


def base(recipe: Recipe) -> Base:
    """The recipe's base is a model, an adapter's folder, or "voice" for the shipped adapter."""
    name = models.VOICE if recipe.base == "voice" else recipe.base
    folder, adapter = hub.fetch(name), None
    if (folder / ADAPTER_CONFIG).exists():
        name = str(read_json(folder / ADAPTER_CONFIG).get("base_model_name_or_path"))
        folder, adapter = hub.fetch(name), folder
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder)
    except (OSError, ValueError) as error:
        raise InputError(f"{name} has no tokenizer that loads. Choose another --base.") from error
    if not tokenizer.chat_template:
        raise InputError(f"{name} has no chat template. Choose an instruction-tuned --base.")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    name = str(Path(name).resolve()) if Path(name).is_dir() else name
    return Base(name=name, folder=folder, adapter=adapter, tokenizer=tokenizer)


def _lora(plain: Any, recipe: Recipe) -> LoraConfig:
    """On every linear layer but the output's, whatever the architecture calls them."""
    linear = {
        name.rpartition(".")[2]
        for name, module in plain.named_modules()
        if isinstance(module, torch.nn.Linear | Conv1D)
        and module is not plain.get_output_embeddings()
    }
    depth = plain.config.get_text_config().num_hidden_layers
    top = list(range(depth))[-recipe.top_layers :] if recipe.top_layers else None
    return LoraConfig(
        r=recipe.rank,
        lora_alpha=recipe.alpha,
        target_modules=sorted(linear),
        layers_to_transform=top,
    )
