"""The one rule for a persona's name, which is also the name of its file."""

import re
import unicodedata

from thinkpersona.errors import InputError

_LONGEST, _LONGEST_BYTES = 64, 230
_USUAL = re.compile(r"[a-z0-9]+(?:[ ._-]+[a-z0-9]+)*")
_INNER = " ._-\u200c\u200d"  # Persian and the Indic scripts spell with the two joiners.


def plain_name(name: str) -> str:
    """One spelling a name, whether or not the file system tells capitals and accents apart."""
    if not (plain := as_name(name)):
        raise InputError(
            f"{name!r} can't name a persona. Use up to 64 letters, digits, spaces and dashes."
        )
    return plain


def as_name(text: str) -> str:
    """Empty if it can't be one."""
    plain = _lower(text)
    usual = len(plain) <= _LONGEST and _USUAL.fullmatch(plain)  # A library may have thousands.
    return plain if usual or plain == nearest_name(plain) else ""


def nearest_name(text: str) -> str:
    """With a dash for whatever no name may hold. It may be empty."""
    made, gap = "", False
    for character in _lower(text):
        kind = unicodedata.category(character)[0]
        fits = kind in "LN" or (bool(made) and (kind == "M" or character in _INNER))
        made += character if fits else "-" * (bool(made) and not gap)
        gap = not fits
    return made[:_LONGEST].encode()[:_LONGEST_BYTES].decode(errors="ignore").rstrip(_INNER)


def _lower(text: str) -> str:
    """Python lowers "İ" to an "i" with a second dot, which no keyboard types."""
    return unicodedata.normalize("NFC", text.lower().replace("i\u0307", "i"))
