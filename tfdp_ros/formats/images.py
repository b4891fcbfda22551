"""A map's image as greys, to the very values that map_server's image library gives."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from tfdp_ros.model import InvalidInput
from tfdp_ros.model.workspace import MAX_CELLS, check_grid_size

_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "GIF", "TIFF", "WEBP", "PCX", "TGA")
_ORIENTATION, _UPRIGHT = 274, 1  # a TIFF tag and its usual value

Greys = tuple[Image.Image, NDArray[np.bool_] | None]


def read_greys(path: Path) -> Greys:
    """The image in 8-bit grey, and which pixels are opaque if any may not be."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about odd metadata, or a size that is ours to limit
            with Image.open(path, formats=_FORMATS) as image:
                check_grid_size(*image.size)
                if image.format == "TIFF" and image.getexif().get(_ORIENTATION, 1) != _UPRIGHT:
                    raise InvalidInput(
                        "the image is tagged as turned or mirrored, which viewers honour and "
                        "map_server does not; save it upright"
                    )
                image.load()
                return _grey_and_opaque(image)
    except Image.DecompressionBombError:
        raise InvalidInput(f"a map may have {MAX_CELLS:,} cells, and the image has more") from None
    except UnidentifiedImageError:
        raise InvalidInput("not a PGM, PNG, BMP, JPEG, GIF, TIFF, WebP, PCX or TGA image") from None
    except (InvalidInput, OSError):
        raise
    except Exception as error:  # Pillow's decoders report damage with errors of many kinds
        raise InvalidInput(f"the image is damaged: {error}") from None


def _grey_and_opaque(image: Image.Image) -> Greys:
    if image.mode == "F":
        raise InvalidInput("the image has floating-point pixels; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # 16 bits, which `convert` would clip instead of scale
        deep, clear = np.asarray(image), image.info.get("transparency")
        greys = Image.fromarray((deep // 257).clip(0, 255).astype(np.uint8))
        return greys, None if clear is None else deep != clear
    if "A" in image.getbands() or "transparency" in image.info:
        coloured = image.convert("RGBA")
        return _luma(coloured), np.asarray(coloured.getchannel("A")) == 255
    return image if image.mode == "L" else _luma(image), None


def _luma(image: Image.Image) -> Image.Image:
    """Pillow rounds to the nearest grey; the offset makes it round down, as map_server does."""
    colours = image if image.mode == "RGB" else image.convert("RGB")
    return colours.convert("L", (0.299, 0.587, 0.114, -0.4985))
