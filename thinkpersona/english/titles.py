"""The titles that go with a person's name, in lower case and without a stop."""

from collections.abc import Iterable

USUAL = frozenset("mr mrs ms miss dr prof rev".split())
COURTESY = USUAL | {"professor", "reverend", "sir"}
RANKS = frozenset(
    """captain capt colonel col general gen major maj lieutenant lt sergeant sgt admiral adm
    commander senator congressman governor gov president judge doctor lord lady director
    administrator""".split()
)
# What a story calls somebody by, with one name after it.
ADDRESS = COURTESY | {"lord", "lady", "captain", "colonel", "aunt", "uncle"}
HIS = frozenset("mr sir lord uncle".split())
HERS = frozenset("mrs ms miss lady aunt".split())
AFTER_A_NAME = frozenset({"jr", "sr"})
# Written with a stop, which ends no sentence.
SHORT = frozenset("mr mrs ms messrs dr prof rev gen col maj capt lt sgt adm gov sen hon".split())


def either(titles: Iterable[str]) -> str:
    """A pattern for any of them, with its capital."""
    return f"(?:{'|'.join(title.capitalize() for title in sorted(titles, reverse=True))})"


def written(titles: frozenset[str]) -> str:
    """The same, with the stop that a short one may have."""
    return rf"(?:{either(titles - SHORT)}|{either(titles & SHORT)}\.?)"


def not_after(titles: frozenset[str]) -> str:
    """A pattern for a place that none of them stands before."""
    forms = [*titles, *(rf"{title}\." for title in titles & SHORT)]
    return "".join(rf"(?<!\b{form.capitalize()}\s)" for form in sorted(forms))
