"""What a model thinks before it speaks."""

OPEN, CLOSE = "<think>", "</think>"
ENDLESS = (
    "The model spent its whole reply on thinking, and said nothing. Turn its thinking off, give it "
    "more tokens or choose another --model, and run this again."
)
_FINAL = "<|channel|>final<|message|>"  # gpt-oss, where a server leaves its channels in the text
_OPENINGS = (OPEN, "<|channel|>")


def speech(text: str) -> str:
    """What follows the thought. Nothing, while the thought or its opening tag is unfinished."""
    for end in (CLOSE, _FINAL):
        text = text.rpartition(end)[2]
    start = text.lstrip()
    thinking = start and any(start.startswith(tag) or tag.startswith(start) for tag in _OPENINGS)
    return "" if thinking else text
