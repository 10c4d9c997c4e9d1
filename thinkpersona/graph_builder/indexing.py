"""The first half of a build: which files are new, and their passages made searchable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Source
from thinkpersona.graph.store import Shard, State, Store, Vector, check_embedder
from thinkpersona.graph_builder import files, reading
from thinkpersona.graph_builder.formats import audio
from thinkpersona.graph_builder.reading import Document
from thinkpersona.graph_builder.review import Reviewer

# (stage, done, total)
Progress = Callable[[str, int, int], None]


@dataclass
class Plan:
    narrator: str | None  # of the sources that were there
    new: list[Document] = field(default_factory=list)
    redated: list[Source] = field(default_factory=list)
    recordings: list[tuple[Source, Path]] = field(default_factory=list)


def plan(
    paths: Sequence[Path],
    stored: Sequence[Source],
    speaker: str | None,
    recorded: int | None,
    reviewer: Reviewer | None = None,
) -> Plan:
    if recorded is not None and not 1000 <= recorded <= 9999:
        raise InputError(f"{recorded} is not a year. Give four digits, such as 1985.")
    made, sources = Plan(stored[0].narrator if stored else None), list(stored)
    # A recording beside a transcript of the same name is only kept, to be played.
    for path in sorted(paths, key=audio.is_recording):
        told = [s for s in sources if Path(s.name).stem == path.stem and s.format != "audio"]
        digest = files.digest(path)
        if audio.is_recording(path) and told:
            made.recordings.append((told[0], path))
        elif same := next((source for source in sources if source.digest == digest), None):
            reading.check_speaker(same, speaker)
            if recorded and recorded != same.recorded and same in stored:
                made.redated.append(replace(same, recorded=recorded))
        elif any(source.name == path.name for source in sources):
            raise _name_taken(path.name)
        else:
            known = sources[0].narrator if sources else None
            made.new.append(
                reading.read(
                    path, speaker=speaker, recorded=recorded, known=known, reviewer=reviewer
                )
            )
            sources.append(made.new[-1].source)
            if audio.is_recording(path):
                made.recordings.append((sources[-1], path))
    return made


def shard(document: Document, embed: Callable[[str], Vector], progress: Progress) -> Shard:
    ready = {fact.passage for fact in document.facts}
    passages = []
    for done, passage in enumerate(document.passages, 1):
        state: State = "done" if passage.id in ready else "pending"
        passages.append((passage, embed(passage.window), state))
        progress(f"Indexing {document.source.name}", done, len(document.passages))
    return Shard(document.source, passages, [(f, embed(f.sentence)) for f in document.facts])


def add(store: Store, made: Plan, shards: Sequence[Shard], embedder: str) -> None:
    """All of them or none. Other commands may have changed the store since the plan was made."""
    with store.change():
        check_embedder(store, embedder)
        stored = {source.digest: source for source in store.sources()}
        names = {source.name for source in stored.values()}
        for one in shards:
            if same := stored.get(one.source.digest):
                reading.check_speaker(same, one.source.label)
            elif one.source.name in names:
                raise _name_taken(one.source.name)
            elif not made.narrator and store.narrator not in (None, shards[0].source.narrator):
                raise InputError(
                    f"Another command has just made this the persona of {store.narrator}. "
                    "Choose another name, or run this again to add to it."
                )
            else:
                store.put(one, embedder)
        for source in made.redated:
            if same := stored.get(source.digest):
                store.put(store.shard(replace(same, recorded=source.recorded)), embedder)


def _name_taken(name: str) -> InputError:
    return InputError(
        f"This persona already has a different file named {name}. "
        "Rename the new one to add it, or forget the old one first."
    )
