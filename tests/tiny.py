"""Models of real architecture with random weights, which need no download."""

import json

import torch
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from thinkpersona.gguf.vocabulary import PRE_TOKENIZERS
from thinkpersona.library import EXAMPLE_FILE

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SPECIAL = ["<|im_start|>", "<|im_end|>"]


def tokenizer(name):
    """A small vocabulary behind the pre-tokenizer that llama.cpp knows by this name."""
    steps = next(steps for steps, known in PRE_TOKENIZERS.items() if known == name)
    split = [
        pre_tokenizers.Digits(True)
        if step == "Digits"
        else pre_tokenizers.Split(Regex(step), "isolated")
        for step in steps[:-1]
    ]
    level = pre_tokenizers.ByteLevel(False, use_regex=name in ("gpt-2", "smollm"))
    made = Tokenizer(models.BPE())
    made.pre_tokenizer = pre_tokenizers.Sequence([*split, level])
    made.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=600,
        special_tokens=SPECIAL,
        initial_alphabet=level.alphabet(),
        show_progress=False,
    )
    made.train_from_iterator([EXAMPLE_FILE.read_text(encoding="utf-8")], trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=made, eos_token="<|im_end|>", chat_template=CHATML
    )


def sentencepiece(folder, spaced="always"):
    """Replace a folder's tokenizer with one of Llama 2's kind, which falls back to bytes."""
    made = Tokenizer(models.BPE(byte_fallback=True))
    made.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=spaced)
    special = [*SPECIAL, "<unk>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trainer = trainers.BpeTrainer(vocab_size=600, special_tokens=special, show_progress=False)
    made.train_from_iterator(EXAMPLE_FILE.read_text(encoding="utf-8").split(), trainer)
    saved = json.loads(made.to_str())
    saved["added_tokens"] = saved["added_tokens"][:3]
    (folder / "tokenizer.json").write_text(json.dumps(saved))


def decoder(folder, family="llama", pre="smollm", **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=608,
        hidden_size=64,
        intermediate_size=128,
        num_attention_heads=2,
        num_key_value_heads=1,
        max_position_embeddings=2048,
        initializer_range=0.15,
        bos_token_id=0,
        eos_token_id=1,
        **{"num_hidden_layers": 2} | settings,
    )
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    with torch.no_grad():
        for vector in (p for p in model.parameters() if p.dim() == 1):
            vector += 0.2 * torch.randn_like(vector)  # Biases and norms must matter too.
    model.save_pretrained(folder)
    tokenizer(pre).save_pretrained(folder)
    return model
