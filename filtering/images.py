"""Items' images. Each is decoded and saved anew, so nothing but its pixels is kept."""

from __future__ import annotations

import io
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from PIL import Image, ImageOps

from crowdsite.files.errors import BadInput
from crowdsite.studies.models import Study
from crowdsite.studies.models.study import new_token

FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
MAX_MEGABYTES = 20
MAX_MEGAPIXELS = 50
LONGEST_SIDE = 1400


def checked(file: UploadedFile[bytes]) -> bytes:
    """The upload as a JPEG that suits a phone."""
    if (file.size or 0) > MAX_MEGABYTES * 2**20:
        raise BadInput(f"The image is larger than the limit of {MAX_MEGABYTES} MB.")
    too_large = BadInput(f"The image has more than {MAX_MEGAPIXELS} million pixels.")
    try:
        with Image.open(file, formats=FORMATS) as opened:
            if opened.width * opened.height > MAX_MEGAPIXELS * 10**6:
                raise too_large
            opened.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            image = ImageOps.exif_transpose(opened).convert("RGBA")
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, SyntaxError, ValueError) as error:
        raise BadInput("This is not a whole JPEG, PNG, WebP or GIF image.") from error
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    buffer = io.BytesIO()
    on_white.convert("RGB").save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def store(study: Study, content: bytes) -> str:
    target = path(study, name := new_token())
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)
    return name


def path(study: Study, name: str) -> Path:
    return study.uploads / "images" / f"{name}.jpg"
