"""What the page says of a life before anything is asked."""

from thinkpersona.app.server import outline

TALK = """\
Q: Today is May 4, 1985. Who helped you?
A: My niece sent a card. My niece came to stay. My mother did the rest.
Q: What did you find in the archive?
A: We found a sailor who had served in 1785.
Q: When did you leave?
A: I left the mill in 1952.
"""


def test_parents_come_first_and_a_story_is_dated_only_within_the_life(library, write):
    shown = outline.of(library.build("ada", [write(TALK)], speaker="Ada").runtime.store)
    assert [person["role"] for person in shown["people"]] == ["mother", "niece"]
    assert {story["year"] for story in shown["stories"]} == {None, 1952}
