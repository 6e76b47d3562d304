"""Items' images. Each is decoded and saved anew, so nothing but its pixels is kept."""

from __future__ import annotations

import io
from pathlib import Path
from typing import NewType

import numpy as np
from django.core.files import File
from PIL import Image, ImageFile, ImageOps

from crowdsite.files.durable import make_folder, replacing
from crowdsite.files.errors import BadField
from crowdsite.studies.models import Study
from crowdsite.studies.models.study import new_token

FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
MAX_MEGABYTES = 20
MAX_MEGAPIXELS = 50
LONGEST_SIDE = 1400

Jpeg = NewType("Jpeg", bytes)


def checked(file: File[bytes]) -> Jpeg:
    """The upload as a JPEG that suits a phone."""
    if (file.size or 0) > MAX_MEGABYTES * 2**20:
        raise BadField("picture", f"The image is larger than the limit of {MAX_MEGABYTES} MB.")
    too_large = BadField("picture", f"The image has more than {MAX_MEGAPIXELS} million pixels.")
    try:
        with Image.open(file, formats=FORMATS) as opened:
            if opened.width * opened.height > MAX_MEGAPIXELS * 10**6:
                raise too_large
            opened.draft(None, (2 * LONGEST_SIDE, 2 * LONGEST_SIDE))  # A JPEG decodes smaller.
            image = _in_colour(opened)
            image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            ImageOps.exif_transpose(image, in_place=True)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, SyntaxError, ValueError) as error:
        raise BadField("picture", "This is not a whole JPEG, PNG, WebP or GIF image.") from error
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    buffer = io.BytesIO()
    on_white.convert("RGB").save(buffer, "JPEG", quality=85)
    return Jpeg(buffer.getvalue())


def _in_colour(opened: ImageFile.ImageFile) -> Image.Image:
    """As RGBA, before any shrinking.

    Pillow shrinks a palette or 1-bit image by dropping pixels, and thin lines with them. Shrinking
    would also blend a colour that stands for "transparent" into its neighbours.
    """
    if not opened.mode.startswith("I"):
        return opened.convert("RGBA")
    # 16-bit grey, which Pillow would cut off at 255 rather than scale.
    deep = np.asarray(opened)
    image = Image.fromarray((deep >> 8).astype(np.uint8)).convert("RGBA")
    if (clear := opened.info.get("transparency")) is not None:
        image.putalpha(Image.fromarray(deep != clear))
    image.info["exif"] = opened.getexif().tobytes()
    return image


def store(study: Study, content: Jpeg) -> str:
    target = path(study, name := new_token())
    make_folder(target.parent)
    with replacing(target) as file:
        file.write(content)
    return name


def path(study: Study, name: str) -> Path:
    return study.uploads / "images" / f"{name}.jpg"
