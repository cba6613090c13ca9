"""Making pictures, and finding them in what a model was sent."""

import base64
import io
import random

import PIL.Image

from pawl.testing.prompt import images_in, read_prompt

RED, BLUE = (255, 0, 0), (0, 0, 255)


def saved(picture, kind="png", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def png(colour=RED, size=(56, 28)):
    return saved(PIL.Image.new("RGB", size, colour))


def noise(side):
    return saved(PIL.Image.frombytes("RGB", (side, side), random.Random(1).randbytes(side * side * 3)))


def opened(data):
    return PIL.Image.open(io.BytesIO(data))


def colours(request):
    """The first pixel of each picture in a request."""
    images = [image for position in read_prompt(request) for image in images_in(position.block)]
    return [opened(base64.b64decode(image["source"]["data"])).getpixel((0, 0)) for image in images]
