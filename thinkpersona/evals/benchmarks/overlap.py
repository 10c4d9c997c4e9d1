"""A reply's overlap with references, by rouge-score and sacreBLEU."""

import re
from collections.abc import Sequence

import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

_CHINESE = re.compile("[\u3400-\u9fff]")


class _Words:
    """rouge-score's own rule, except that a Chinese character is a word, not dropped."""

    def tokenize(self, text: str) -> list[str]:
        return re.findall("[a-z0-9]+|[\u3400-\u9fff]", text.lower())


def scores(reply: str, references: Sequence[str]) -> dict[str, float]:
    """ROUGE-L's F1 with the best reference, and smoothed sentence BLEU-4, both from 0 to 1."""
    scorer = RougeScorer(["rougeL"], tokenizer=_Words())
    words = "zh" if _CHINESE.search("".join(references)) else "13a"

    def bleu(tokenize: str) -> float:
        return float(sacrebleu.sentence_bleu(reply, references, tokenize=tokenize).score) / 100

    return {
        "rouge_l": float(scorer.score_multi(references, reply)["rougeL"].fmeasure),
        "bleu_4_words": bleu(words),
        "bleu_4_characters": bleu("char"),  # the kind that LLaMA-Factory reports
    }
