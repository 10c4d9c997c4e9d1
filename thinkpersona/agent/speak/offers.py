"""What is worth asking next: subjects that have a story, which this conversation hasn't heard."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from thinkpersona.agent.weigh.stories import OFFERED
from thinkpersona.graph.life import Life
from thinkpersona.graph.schema import Citation
from thinkpersona.graph.topics import TOPICS

_MOST = 3


class Offer(NamedTuple):
    subject: str
    question: str


def offers(
    life: Life,
    heard: Callable[[Citation], bool] = lambda _: False,
    topics: Mapping[str, float] | None = None,
    spent: Sequence[str] = (),
) -> list[Offer]:
    """Up to three, the nearest to `topics` first. Those with a `spent` question come last."""
    best: dict[Offer, float] = {}
    for story in life.stories:
        topic, chance = next(iter(story.topics.items()), ("", 0.0))
        if chance >= OFFERED and not any(heard(said.cited) for said in life.told_in(story)):
            near = sum(story.topics.get(t, 0.0) * wanted for t, wanted in (topics or {}).items())
            offer = Offer(*TOPICS[topic])
            best[offer] = max(best.get(offer, 0.0), chance + story.worth + 0.3 * near)
    for person in life.people:
        if person.name and person.tie and len(person.mentions) > 2 and not heard(person.tie):
            best[Offer(person.name, f"Who was {person.name}?")] = 1.0 + len(person.mentions) / 100
    return sorted(best, key=lambda offer: (offer.question in spent, -best[offer]))[:_MOST]
