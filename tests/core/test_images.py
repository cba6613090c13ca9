"""Pictures on their way in, and their place in a conversation."""

import random
import struct
import zlib

import PIL.Image
import pytest
from pictures import BLUE, RED, noise, opened, png, saved

from pawl import Call, Image, Result, ToolError
from pawl.core.events import ModelReplied
from pawl.core.images import MOST_BYTES
from pawl.features.spec_pictures import links
from pawl.models.conversation import MOST_IMAGE_BYTES, NO_ROOM, Conversation
from pawl.models.provider import Query
from pawl.models.responses import request_of


@pytest.mark.parametrize("size", [(1, 1), (9000, 2), (300, 4100), (1500, 1500)])
def test_any_shape_is_shrunk_to_what_a_service_takes(size):
    image = Image(png(size=size))
    assert opened(image.data).size == (image.width, image.height) and image.original_size == size
    assert max(image.width, image.height) <= 2000 and image.tokens < 2200


def test_a_photograph_becomes_a_small_jpeg_and_a_drawing_stays_exact():
    photograph, drawing = Image(noise(500)), Image(png())
    assert photograph.media_type == "image/jpeg" and len(photograph.data) <= MOST_BYTES
    assert opened(drawing.data).getpixel((0, 0)) == RED and drawing.tokens == 2


def test_a_picture_is_seen_as_a_viewer_shows_it():
    def corner(picture, kind="png", **options):
        return opened(Image(saved(picture, kind, **options)).data).getpixel((0, 0))

    exif = PIL.Image.Exif()
    exif[0x0112] = 6  # the camera was on its side
    turned = Image(saved(PIL.Image.new("CMYK", (40, 20)), "jpeg", exif=exif))
    assert (turned.width, turned.height) == (20, 40)
    for ink, ground in (("black", (255, 255, 255)), ("white", (51, 51, 51))):
        logo = PIL.Image.new("RGBA", (4, 4))
        logo.paste(ink, (2, 2, 4, 4))
        assert corner(logo) == ground
    assert corner(PIL.Image.new("I;16", (4, 4), 0x8000)) == (128, 128, 128)
    assert corner(opened(png()), "gif", save_all=True, append_images=[opened(png(BLUE))]) == RED
    assert corner(opened(png(BLUE)), "webp", lossless=True) == BLUE


def test_a_bad_picture_is_named_with_the_fix():
    header = b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0)
    vast = png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:]
    for data, why in ((b"", "is not a PNG"), (noise(50)[:2000], "is a damaged image"), (vast, "has too many pixels")):
        with pytest.raises(ToolError, match=f"logo {why}"):
            Image(data, "logo")


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_damage_anywhere_gives_a_picture_or_a_tool_error(kind):
    chance, refused = random.Random(3), 0
    for _ in range(40):
        data = bytearray(saved(opened(noise(8)), kind))
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            assert opened(Image(bytes(data)).data).mode == "RGB"
        except ToolError:
            refused += 1
    assert refused


def test_a_picture_counts_by_its_pixels_until_the_service_has_counted_it():
    image, conversation = Image(noise(280)), Conversation("", [], "Look.")
    before = conversation.tokens, conversation.most_tokens
    conversation.show([image])
    assert 100 <= conversation.tokens - before[0] < 130 and 100 <= conversation.most_tokens - before[1] < 300
    conversation.add_reply(ModelReplied([], "", [], "end_turn", {"input_tokens": 777}, "0"))
    assert conversation.tokens == 777


def test_no_request_holds_more_pictures_than_a_service_takes():
    for image, most in ((Image(png()), 100), (Image.restored(bytes(MOST_IMAGE_BYTES // 4), "", "", 1, 1), 3)):
        content = Conversation("", [], "Look.", [image] * (most + 1)).messages[0]["content"]
        assert sum(block["type"] == "image" for block in content) == most and content[-1]["text"] == NO_ROOM


def test_openai_is_sent_the_pictures_of_a_task_and_of_a_result():
    image = Image(png())
    conversation = Conversation("", [], "Look.", [image])
    use = {"type": "tool_use", "id": "a", "name": "look", "input": {}}
    conversation.add_reply(ModelReplied([use], "", [], "tool_use", {}, "0"))
    conversation.answer(Call("a", "look", {}), Result("Here.", images=[image]))
    *_, task, _, result = request_of("gpt-6", Query(conversation, 10))["input"]
    assert (
        task["content"][-1]["image_url"] == result["output"][1]["image_url"] == f"data:image/png;base64,{image.base64}"
    )


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('![a](a.png "Title") ![again](a.png) [link](b.JPG) [page](c.md)', ["a.png", "b.JPG"]),
        ("![a](my mock.png) ![b](<b c.png>) ![c](d%20é.png?raw=true)", ["my mock.png", "b c.png", "d é.png"]),
        ("![home][h]\n\n[h]: ../home.webp\n[unused]: x.png", ["../home.webp"]),
        ("<p><IMG width=3\n src='a &amp; b.gif'></p>\n<!-- <img src=old.png> -->", ["a & b.gif"]),
        ("`![a](a.png)`\n```\n<img src=b.png>\n```\n![c](https://example.com/c.png) ![d](d%00.png)", []),
    ],
)
def test_a_spec_links_its_pictures_in_any_usual_way(text, found):
    assert links(text) == found
