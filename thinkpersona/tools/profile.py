"""A few lines on who the narrator is, drawn from the facts within any time limit."""

from itertools import chain, islice, zip_longest

from thinkpersona.graph.schema import KINDS
from thinkpersona.graph.store import Record
from thinkpersona.tools.shown import Shown, once, shown


def profile(record: Record, size: int = 200) -> list[Shown]:
    """Each kind of fact in turn, the dated and best connected first, up to `size` words."""
    weight: dict[str, int] = {}
    for entity in record.entities():
        for key in entity.facts:
            weight[key] = max(weight.get(key, 0), len(entity.facts))
    own = [fact for fact in record.facts() if fact.head == "I" or fact.kind == "relationship"]
    own.sort(key=lambda f: ("born" not in f.relation, not f.year, -weight.get(f.id, 0)))
    in_turn = chain(*zip_longest(*([f for f in own if f.kind == kind] for kind in KINDS)))
    chosen = []
    for fact in once(shown(record, islice(filter(None, in_turn), size))):
        size -= len(fact.sentence.split())
        if size < 0:
            break
        chosen.append(fact)
    return chosen
