"""Drawn birds in four planted poses, and negatives made of the same shapes, colours and stripes."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image, ImageDraw

from clearwood.cnn.datasets.sample import Listing, Sample, shrink_mask
from clearwood.cnn.photos import SIDE

PARTS = ("head", "wing", "tail", "legs")
CANVAS = 2 * SIDE

# Points are complex numbers, x + iy with y down, in halves of the image's side: a product turns and scales.
# A pose gives the body's tilt, then for each of PARTS where it is fixed and which way it points.
POSES = {
    "perched": (-50, [(0.34 - 0.55j, 0), (0.15 - 0.18j, 125), (-0.26 + 0.3j, 140), (0.14 + 0.3j, 85)]),
    "pecking": (25, [(0.52 + 0.36j, 55), (0.2 + 0.04j, 205), (-0.34 - 0.18j, 230), (-0.1 + 0.24j, 100)]),
    "flying": (0, [(-0.6 + 0.0j, 180), (-0.06 - 0.1j, 280), (0.4 + 0.03j, 5), (0.14 + 0.22j, 50)]),
    "hanging": (75, [(-0.12 + 0.6j, 160), (0.04 + 0.1j, -10), (-0.02 - 0.38j, 280), (-0.22 - 0.1j, 205)]),
}


@dataclass
class Shape:
    """A filled polygon of one part."""

    part: str
    outline: np.ndarray
    colour: tuple[int, ...]
    striped: bool = False

    @property
    def points(self) -> list[list[float]]:
        return ((self.outline + 1 + 1j) * CANVAS / 2).view(float).reshape(-1, 2).tolist()


def read(count: int, seed: int, erase: str | None = None) -> Listing:
    """Draw `count` birds and as many negatives. `erase` leaves one part out and changes nothing else."""
    samples = []
    for number in range(count):
        samples.append(_bird(number, np.random.default_rng([seed, number, 0]), erase))
        samples.append(_negative(number, np.random.default_rng([seed, number, 1])))
    return Listing(samples, PARTS, PARTS)


def _bird(number: int, rng: np.random.Generator, erase: str | None) -> Sample:
    pose = list(POSES)[number % len(POSES)]
    shapes = [shape for shape in _shapes(pose, rng) if shape.part != erase]
    sample = Sample(f"bird {number}", partial(_paint, shapes, rng), "bird", pose=pose)
    for part in (part for part in PARTS if part != erase):
        mask = Image.new("L", (CANVAS, CANVAS))
        for shape in (shape for shape in shapes if shape.part == part):
            ImageDraw.Draw(mask).polygon(shape.points, fill=255)
        rows, columns = np.nonzero(np.asarray(mask.reduce(2)))
        sample.landmarks[part] = columns.mean() + 0.5, rows.mean() + 0.5
        sample.masks[part] = shrink_mask(mask)
    return sample


def _negative(number: int, rng: np.random.Generator) -> Sample:
    """Scatter a bird's shapes one by one, so that none of its parts stays whole."""
    shapes = _shapes(str(rng.choice(list(POSES))), rng)
    for shape in shapes:
        centred = shape.outline - shape.outline.mean()
        shape.outline = centred * _turn(rng.uniform(0, 360)) + complex(*rng.uniform(-0.7, 0.7, 2))
    return Sample(f"negative {number}", partial(_paint, shapes, rng))


def _shapes(pose: str, rng: np.random.Generator) -> list[Shape]:
    body, head, wing, tail, horn = (_colour(rng) for _ in range(5))
    beak = np.array([0.13 - 0.08j, 0.38, 0.13 + 0.08j])
    toes = [_stroke(0.36 + side, 0.48 + side + spread) for side in (-0.08j, 0.08j) for spread in (-0.07j, 0.07j)]
    drawn = {
        "legs": [(o, horn, False) for o in (_stroke(-0.05j, 0.36 - 0.08j), _stroke(0.05j, 0.36 + 0.08j), *toes)],
        "tail": [((0.25 + _oval(0.27, 0.05)) * _turn(a), tail, False) for a in (-24, -8, 8, 24)],
        "wing": [
            (0.27 + _oval(0.31, 0.15), wing, True),
            *((0.46 + y + _oval(0.17, 0.035), wing, False) for y in (-0.08j, 0.08j)),
        ],
        "head": [
            (beak, horn, False),
            (_oval(0.2, 0.19), head, False),
            (0.05 + _oval(0.07, 0.07), (250, 250, 245), False),
            (0.06 + _oval(0.035, 0.035), (15, 15, 15), False),
        ],
    }
    tilt, joints = POSES[pose]
    shapes = []
    for part, pieces in drawn.items():
        joint, angle = joints[PARTS.index(part)]
        place = _turn(angle + rng.normal(0, 8)) * rng.uniform(0.9, 1.1)
        shapes += [Shape(part, joint + outline * place, colour, striped) for outline, colour, striped in pieces]
        if part == "tail":
            shapes.append(Shape("body", _oval(0.47, rng.uniform(0.25, 0.3)) * _turn(tilt), body))
    whole, shift = _turn(rng.normal(0, 7)) * rng.uniform(0.85, 1.0), complex(*rng.uniform(-0.1, 0.1, 2))
    for shape in shapes:
        shape.outline = shape.outline * whole + shift
    return shapes


def _background(rng: np.random.Generator) -> Image.Image:
    cells = int(rng.integers(2, 14))
    noise = (rng.uniform(70, 200, 3) + rng.normal(0, 28, (cells, cells, 3))).clip(0, 255).astype(np.uint8)
    canvas = Image.fromarray(noise).resize((CANVAS, CANVAS), Image.Resampling.BILINEAR)
    draw = ImageDraw.Draw(canvas)
    for _ in range(rng.integers(0, 6)):
        draw.line(rng.uniform(0, CANVAS, 4).tolist(), fill=_colour(rng), width=int(rng.integers(2, 9)))
    return canvas


def _paint(shapes: list[Shape], rng: np.random.Generator) -> np.ndarray:
    """Draw the shapes in order on a background that is the same on every call."""
    canvas = _background(deepcopy(rng))
    draw = ImageDraw.Draw(canvas)
    for shape in shapes:
        points = shape.points
        draw.polygon(points, fill=shape.colour)
        if shape.striped:
            for step in range(2, len(points) // 2 - 1, 2):
                draw.line([points[step], points[-step]], fill=(240, 240, 235), width=5)
        draw.line([*points, points[0]], fill=(30, 30, 30), width=2)
    return np.asarray(canvas.reduce(2))


def _colour(rng: np.random.Generator) -> tuple[int, ...]:
    return tuple(rng.integers(30, 230, 3).tolist())


def _turn(degrees: float) -> complex:
    return np.exp(1j * np.radians(degrees))


def _oval(length: float, width: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    return length * np.cos(angles) + 1j * width * np.sin(angles)


def _stroke(start: complex, end: complex) -> np.ndarray:
    side = 0.018j * (end - start) / abs(end - start)
    return np.array([start + side, end + side, end - side, start - side])
