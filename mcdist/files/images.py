"""The pixels of an image that have a color."""

import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageColor

from mcdist.arrays import Bools
from mcdist.errors import InputError

_TOLERANCE = 8
_JPEG_TOLERANCE = 80  # JPEG rings around every edge, and blurs color across it


def read_region(path: Path, color: str, tolerance: int | None) -> tuple[Bools, int, list[str]]:
    """Which pixels match, the tolerance that was used, and any warnings.

    A pixel that is more than half transparent has no color but "transparent".
    """
    try:
        wanted = None if color.lower() == "transparent" else ImageColor.getrgb(color)[:3]
    except ValueError:
        raise InputError(f"{color!r} is not a color. Use a name such as red, or #ff0000.") from None
    if tolerance is not None and not 0 <= tolerance <= 255:
        raise InputError(f"--tolerance must be from 0 to 255, not {tolerance}.")
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")) as file,
        ):
            lossy, deep = file.format in ("JPEG", "MPO"), file.mode.startswith("I;16")
            # Pillow would clip 16-bit grey to its darkest 256 levels.
            image = Image.fromarray((np.asarray(file) >> 8).astype(np.uint8)) if deep else file
            pixels = image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path} as an image: {cause}") from None

    if tolerance is None:
        tolerance = _JPEG_TOLERANCE if lossy else _TOLERANCE
    inside = np.asarray(pixels.getchannel("A")) >= 128
    if wanted is None:
        inside = ~inside
    for channel, level in zip("RGB", wanted or (), strict=False):
        gap = ImageChops.difference(pixels.getchannel(channel), Image.new("L", pixels.size, level))
        inside &= np.asarray(gap) <= tolerance
    if inside.any():
        return inside, tolerance, []
    sample = pixels.convert("RGB").resize((64, 64), Image.Resampling.NEAREST)
    commonest = Counter(map(bytes, np.asarray(sample).reshape(-1, 3))).most_common(1)[0][0].hex()
    advice = f"No pixel is {color}, to within {tolerance}. The commonest color is #{commonest}."
    return inside, tolerance, [advice]
