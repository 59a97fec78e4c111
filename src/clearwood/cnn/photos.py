"""Decode photographs as cameras and editors save them."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from clearwood.digest import walk
from clearwood.errors import InputError
from clearwood.limits import MAX_PIXELS

SIDE = 224
SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".avif", ".heic", ".heif"}
FORMATS = ["JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "AVIF"]

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels of the upright photograph."""


def list_photos(path: Path) -> list[Path]:
    """Return a named file, or the photographs below a folder; other files there are passed over."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path} does not exist. Check the path, which is relative to {Path.cwd()}.")
    if photos := [file for file in walk(path) if file.suffix.lower() in SUFFIXES]:
        return photos
    raise InputError(f"{path} holds no photographs. Use JPEG, PNG, TIFF, BMP, WebP, GIF or AVIF files.")


def read_crop(path: Path, box: Box | None = None) -> tuple[np.ndarray, Box]:
    """Return the box, or the whole photograph, stretched to (SIDE, SIDE, 3) uint8, and the box as clipped."""
    try:
        with Image.open(path, formats=FORMATS) as stored:
            width, height = stored.size
            if width * height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if stored.getexif().get(ImageOps.ExifTags.Base.Orientation, 1) in range(5, 9):
                width, height = height, width
            left, top, right, bottom = box or (0, 0, width, height)
            box = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
            extent = min(box[2] - box[0], box[3] - box[1])
            if not extent >= 1:
                raise InputError(f"The box of {path} lies outside its {width} x {height} pixels. Correct the box.")
            # A JPEG decodes several times faster at a fraction of its size.
            full_width, shrink = stored.width, max(1, int(extent / SIDE / 2))
            stored.draft(None, (stored.width // shrink, stored.height // shrink))
            scale = stored.width / full_width
            photo = _to_rgb(ImageOps.exif_transpose(stored))
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has more than {MAX_PIXELS:,} pixels, the limit. Scale it down.") from error
    except (OSError, SyntaxError) as error:
        raise InputError(f"{path} cannot be read ({error}). Remove it, or save it again as JPEG or PNG.") from error
    x0, y0, x1, y1 = (edge * scale for edge in box)
    region = x0, y0, min(x1, photo.width), min(y1, photo.height)
    return np.asarray(photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box=region)), box


def _to_rgb(photo: Image.Image) -> Image.Image:
    if photo.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey at 255.
        photo = Image.fromarray((np.asarray(photo).clip(0, 65535) >> 8).astype(np.uint8))
    elif photo.mode == "F":
        values = np.nan_to_num(np.asarray(photo))
        photo = Image.fromarray((values * (255 if values.max() <= 1 else 1)).clip(0, 255).astype(np.uint8))
    if photo.has_transparency_data:
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    return photo.convert("RGB")
