"""The analyst's pass over a persona's stored passages. It can be resumed."""

import logging
from collections.abc import Sequence

from thinkpersona.graph.marks import Marked
from thinkpersona.graph.schema import Passage
from thinkpersona.graph.store import Store
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.graph_builder.life import analyst, derivation
from thinkpersona.graph_builder.life.analyst import Analyse

log = logging.getLogger(__name__)

_STAGE = "Finding stories and people"
_SAVED_EVERY = 40  # passages
_FIRST_SHOWN = 300  # passages; a long record has a life from then on, and anew each time it doubles


def finish(store: Store, analyse: Analyse, progress: Progress, *, anew: bool = False) -> None:
    """Analyse every passage that still waits, and derive the life."""
    done: set[str] = set()
    while (anew or store.counts()["unanalysed"]) and not _marked(
        store, analyse, progress, done, anew
    ):
        pass
    derivation.refresh(store)


def _marked(store: Store, analyse: Analyse, progress: Progress, done: set[str], anew: bool) -> bool:
    """False if the store changed meanwhile, so that what was read may be forgotten now."""
    edition: str | None = store.edition
    passages = store.passages()
    done.update(() if anew else store.marks())
    analyse(analyst.Window("Hello.", []))  # A model that can't be loaded is no passage's fault.
    unsaved: dict[str, Marked] = {}
    at, shown = 0, _FIRST_SHOWN
    try:
        while at < len(passages) and edition is not None:
            run = analyst.run(passages, at)
            if any(passage.id not in done for passage in run):
                progress(_STAGE, at, len(passages))
                unsaved |= _window(run, passages[at - 1] if at else None, analyse)
            at += len(run)
            if len(unsaved) >= _SAVED_EVERY:
                edition = store.add_marks(unsaved, edition)
                done.update(unsaved if edition else ())
                unsaved = {}
                if at >= shown:
                    derivation.refresh(store)
                    shown = 2 * at
    finally:  # Even an interrupted pass keeps what it finished.
        if unsaved and edition is not None and (edition := store.add_marks(unsaved, edition)):
            done.update(unsaved)
    progress(_STAGE, at, len(passages))
    return edition is not None


def _window(run: Sequence[Passage], before: Passage | None, analyse: Analyse) -> dict[str, Marked]:
    seen = analyst.window(run, before)
    try:
        marks = {c.start: m for (_, c), m in zip(seen.sentences, analyse(seen), strict=True)}
    except Exception as error:  # No passage may stop a build.
        if len(run) > 1:
            return {k: v for passage in run for k, v in _window([passage], None, analyse).items()}
        log.warning(
            "%s, characters %d-%d, could not be analysed (%s). The passage stays searchable.",
            run[0].source,
            *run[0].span,
            error,
        )
        return {run[0].id: {}}
    return {p.id: {s.start: marks[s.start] for s in p.sentences} for p in run}
