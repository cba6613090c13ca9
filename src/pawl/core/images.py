"""Pictures for a model to see. One that has been sent cannot be taken back, so each is shrunk on the way in."""

import base64
import io
import math
import warnings
from typing import TYPE_CHECKING, Any

from pawl.core.errors import ToolError

if TYPE_CHECKING:
    import PIL.Image

FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
LONGEST_SIDE = 2000  # pixels; the service's limit once a request holds over 20 images
MOST_PIXELS = 1_600_000  # about 2,000 tokens
MOST_BYTES = 500_000
MOST_AT_ONCE = 12  # in one task or result
TILE = 28  # pixels a side, for one token


class Image:
    """A PNG, JPEG, GIF or WebP picture: upright, opaque and shrunk to about 2,000 tokens. A ToolError if it is none.

    `data`, `media_type`, `width` and `height` describe the shrunk picture, and `original_size` the one given.
    """

    def __init__(self, data: bytes, caption: str = "") -> None:
        picture = _decode(data, caption or "The picture")
        self.caption = caption
        self.original_size = picture.size
        scale = min(LONGEST_SIDE / max(picture.size), math.sqrt(MOST_PIXELS / math.prod(picture.size)), 1)
        self.width, self.height = (max(int(side * scale), 1) for side in picture.size)
        self.data, self.media_type = _encode(picture.resize((self.width, self.height), reducing_gap=3))

    @classmethod
    def restored(cls, data: bytes, caption: str, media_type: str, width: int, height: int) -> "Image":
        """One that was shrunk before, byte for byte: encoding it again would break the conversation's cache."""
        image = cls.__new__(cls)
        image.data, image.caption, image.media_type = data, caption, media_type
        image.width, image.height = width, height
        image.original_size = (width, height)
        return image

    @property
    def tokens(self) -> int:
        return tokens_for(self.width, self.height)

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    def block(self) -> dict[str, Any]:
        """As the Messages API takes it."""
        return {"type": "image", "source": {"type": "base64", "media_type": self.media_type, "data": self.base64}}

    def __str__(self) -> str:
        """The line that stands for it in text."""
        caption = " ".join(self.caption.split())
        label = f"Image: {caption}" if caption else "Image"
        return f"[{label}, {self.width}x{self.height}]"


def tokens_for(width: int, height: int) -> int:
    return math.ceil(width / TILE) * math.ceil(height / TILE)


def _decode(data: bytes, name: str) -> "PIL.Image.Image":
    """The first frame, in RGB."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(io.BytesIO(data), formats=FORMATS)
            return _opaque(ImageOps.exif_transpose(opened))
    except Image.DecompressionBombError:
        raise ToolError(f"{name} has too many pixels to open. Crop it or scale it down.") from None
    except UnidentifiedImageError:
        raise ToolError(f"{name} is not a PNG, JPEG, GIF or WebP image. Save it as one of those.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise ToolError(f"{name} is a damaged image ({error}). Save it again.") from None


def _opaque(picture: "PIL.Image.Image") -> "PIL.Image.Image":
    """Transparent parts become white, or dark grey where what is drawn is nearly white."""
    from PIL import Image, ImageStat

    if picture.mode == "I;16":  # `convert` would clip every level above 255 to white
        picture = picture.point(lambda level: level / 256)
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    picture = picture.convert("RGBA")
    drawn = ImageStat.Stat(picture.convert("L"), picture.getchannel("A"))
    ground = Image.new("RGBA", picture.size, "#333" if drawn.extrema[0][0] > 200 else "white")
    return Image.alpha_composite(ground, picture).convert("RGB")


def _encode(picture: "PIL.Image.Image") -> tuple[bytes, str]:
    """PNG keeps small text sharp; a photograph is too large that way."""
    for kind, options in (("png", {}), ("jpeg", {"quality": 85}), ("jpeg", {"quality": 40})):
        file = io.BytesIO()
        picture.save(file, kind, icc_profile=None, **options)
        if file.tell() <= MOST_BYTES:
            break
    return file.getvalue(), f"image/{kind}"
