"""Questions about who someone was."""

from collections.abc import Sequence
from dataclasses import replace

from thinkpersona.agent.weigh import answers, excerpts, stories
from thinkpersona.agent.weigh.finding import Evidence, Finding
from thinkpersona.english import kinship, words
from thinkpersona.graph.life import Person
from thinkpersona.graph.schema import Citation

_PORTRAIT_WORDS = 78
_CANDIDATES = 10


def person(found: Evidence) -> Finding | None:
    """Their tie to the narrator, of each who has that name, and then the most of what they did."""
    people = found.asked_about[:2]
    if not people or not any(each.name for each in people):
        return stories.story(found) or answers.answer(found)
    return _of_people(people, found)


def portrait(found: Evidence) -> Finding | None:
    """For "Tell me about your mother", which asks no more than who she was."""
    text, people = found.question.text, found.asked_about[:2]
    named = " ".join(f"{each.name} {' '.join(each.aliases)} tell" for each in people)
    rest = {word for word in words.tokens(text) if words.content(word) and not kinship.role(word)}
    if not people or words.content(" ".join(rest)) - words.content(f"{named} like"):
        return None
    fresh = [s for each in people for s in each.mentions if not found.heard(s)]
    return _of_people(people, found) if len(fresh) > 1 else None


def _of_people(people: Sequence[Person], found: Evidence) -> Finding | None:
    about = {sentence for each in people for sentence in each.mentions}
    stories_of = {story.id for story in map(found.life.story_of, about) if story}

    def merit(sentence: Citation) -> float:
        reading, said = found.read.get(sentence), found.said(sentence)
        read = max(reading.needed, reading.answers / 2) if reading else -2.5
        return read + 2 * said.salience + 1.5 * (sentence in about)

    def heard_merit(sentence: Citation) -> float:
        sound = excerpts.sound(sentence, found)
        return merit(sentence) + sound.clear - 2 * sound.hangs

    near = {s for s in found.read if (story := found.life.story_of(s)) and story.id in stories_of}
    ties = [each.tie or each.mentions[0] for each in people if each.mentions]
    likely = sorted(excerpts.ordered(about | near), key=merit, reverse=True)[:_CANDIDATES]
    ranked = [*ties, *sorted(likely, key=heard_merit, reverse=True)[:6]]
    plain = len(people) == 1 and len(words.content(found.question.text)) < 3
    short = replace(found, room=min(found.room, _PORTRAIT_WORDS))
    return excerpts.gathered(ranked, short if plain else found)
