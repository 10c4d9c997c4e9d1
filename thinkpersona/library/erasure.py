"""Forgetting, everywhere that the library keeps anything: the graph, chats and recordings."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from thinkpersona.english import words
from thinkpersona.errors import RunError
from thinkpersona.graph.schema import Citation, Span
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Store, Vector
from thinkpersona.graph_builder import forgetting
from thinkpersona.graph_builder.forgetting import Cut
from thinkpersona.graph_builder.matters import Matter
from thinkpersona.library.chats import Chats, SavedTurn


def erase_source(store: Store, chats: Chats, name: str) -> list[Path]:
    """Returns the files that may still hold it, as `erase_words` does."""
    source = forgetting.source_named(store, name)
    left = _erase_copies(store, chats, [Cut(source, [Span(0, len(source.text))])], None)
    forgetting.forget_source(store, source)
    return left


def erase_words(
    store: Store,
    chats: Chats,
    said: Iterable[Citation],
    embed: Callable[[str], Vector],
    matter: Matter | None = None,
) -> list[Path]:
    cuts = forgetting.cuts(store, said)
    left = _erase_copies(store, chats, cuts, matter)
    if cuts:
        forgetting.forget_words(store, cuts, embed)
    return left


def incomplete(left: Sequence[Path]) -> RunError:
    return RunError(
        "The persona and its readable chats have lost the words, but these files may still hold "
        f"them: {', '.join(map(str, left))}. Delete them, or take the words out of them yourself."
    )


def _erase_copies(
    store: Store, chats: Chats, cuts: Sequence[Cut], matter: Matter | None
) -> list[Path]:
    """A turn goes if it cites the words, names the matter, or has a word that only they had."""
    cut = {each.source.name: each for each in cuts}
    rest = " ".join(cut[s.name].left if s.name in cut else s.text for s in store.sources())
    taken, meant = " ".join(each.gone for each in cuts), Spelling(store.corrections()).meant
    gone = words.content(f"{taken} {meant(taken)}") - words.content(meant(rest))

    def tells(text: str) -> bool:
        return bool(words.content(text) & gone) or bool(matter and matter.is_named_in(text))

    def concerns(turn: SavedTurn) -> bool:
        return tells(f"{turn['question']} {turn['text']}") or any(
            c["source"] in cut and cut[c["source"]].takes(Span(c["start"], c["end"]))
            for c in turn["citations"]
        )

    left = chats.forget(concerns)
    for each in cuts:
        if recording := chats.recording(each.source):
            recording.unlink()
    return left + [path for path in chats.others() if _may_hold(path, tells)]


def _may_hold(path: Path, tells: Callable[[str], bool]) -> bool:
    """Only text can be searched. A hidden file that is no text is the system's own."""
    try:
        text = path.read_text(encoding="utf-8")
    except (OSError, UnicodeError):
        return not path.name.startswith(".")
    return tells(text) or ("\0" in text and not path.name.startswith("."))
