"""A persona's portrait."""

from pathlib import Path

from thinkpersona.errors import InputError
from thinkpersona.library.chats import Chats
from thinkpersona.system import atomic

_SIZE = 512  # pixels a side
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP")


def keep(file: Path, chats: Chats) -> None:
    """Upright, square and small, and without the camera's notes of where it was taken."""
    from PIL import Image, ImageOps

    try:
        with Image.open(file, formats=_FORMATS) as image:
            upright = ImageOps.exif_transpose(image).convert("RGBA")
        square = ImageOps.fit(upright, (_SIZE, _SIZE), centering=(0.5, 0.3))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError("That picture can't be read. Save it as JPEG or PNG.") from error
    portrait = Image.new("RGB", square.size, "white")
    portrait.paste(square, mask=square)
    chats.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with atomic.replacing(chats.portrait) as partial:
        portrait.save(partial, "JPEG", quality=88)
