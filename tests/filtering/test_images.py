"""An uploaded image looks as it did, in whatever mode it was saved."""

import io

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import SimpleTestCase
from PIL import Image

from filtering.design import images


def shown(image, file_format="PNG", **options):
    image.save(buffer := io.BytesIO(), file_format, **options)
    return Image.open(io.BytesIO(images.checked(SimpleUploadedFile("a", buffer.getvalue()))))


def deep(value, width=40):
    return Image.fromarray(np.full((30, width), value, np.uint16))


class Modes(SimpleTestCase):
    def assert_colour(self, image, expected):
        np.testing.assert_allclose(np.asarray(image).mean(axis=(0, 1)), expected, atol=3)

    def test_16_bit_grey_keeps_its_shade_at_any_size(self):
        for value, expected in ((200, 1), (16448, 64), (32896, 128), (65535, 255)):
            for width in (40, 6000):
                self.assert_colour(shown(deep(value, width)), expected)

    def test_what_is_transparent_is_white(self):
        self.assert_colour(shown(deep(300), transparency=300), 255)
        self.assert_colour(shown(deep(301), transparency=300), 1)
        self.assert_colour(shown(Image.new("LA", (9, 9), (0, 128))), 127)
        self.assert_colour(shown(Image.new("P", (9, 9)), "GIF", transparency=0), 255)

    def test_cmyk(self):
        self.assert_colour(shown(Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "JPEG"), (255, 0, 0))

    def test_thin_lines_of_a_large_scan_are_not_dropped(self):
        lines = Image.fromarray(np.tile([True, False], (40, images.LONGEST_SIDE)))
        for image in (lines, lines.convert("L").convert("P")):
            self.assert_colour(shown(image), 128)

    def test_it_is_turned_upright(self):
        (exif := Image.Exif())[0x0112] = 6
        for image, file_format in ((deep(0), "PNG"), (Image.new("RGB", (40, 30)), "JPEG")):
            upright = shown(image, file_format, exif=exif)
            self.assertEqual((upright.size, dict(upright.getexif())), ((30, 40), {}))
