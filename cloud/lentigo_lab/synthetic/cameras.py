"""The same scene as another clinic's camera would give it. Pictures are RGB uint8."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lentigo_lab.synthetic.canvas import HEIGHT, WIDTH, radius, ramp, strands

Picture = NDArray[np.uint8]


def other_camera(rng: Generator, rgb: Picture) -> Picture:
    """Another framing, light and compression, often with a round field, a ruler, ink or hair."""
    picture = _framed(rng, rgb)
    for mark, chance in ((_hair, 0.15), (_ruler, 0.2), (_ink, 0.12), (_sticker, 0.06)):
        if rng.random() < chance:
            mark(rng, picture)
    picture = _relit(rng, picture)
    if rng.random() < 0.3:
        picture = _round_field(rng, picture)
    if rng.random() < 0.15:
        grain = rng.standard_normal(picture.shape, np.float32) * rng.uniform(2, 8)
        picture = as_picture(picture + grain)
    # A square sensor, or a wide one.
    side, top = ((0, 0), (75, 0), (0, 25), (0, 56))[rng.choice(4, p=(0.5, 0.25, 0.2, 0.05))]
    picture = picture[top : HEIGHT - top, side : WIDTH - side]
    scale = rng.choice((1, rng.uniform(0.4, 1)))
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 98))]
    _, jpeg = cv2.imencode(".jpg", small[..., ::-1], quality)
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), np.uint8)


def as_picture(values: NDArray[np.number]) -> Picture:
    return np.asarray(np.clip(values, 0, 255), np.uint8)


def _framed(rng: Generator, rgb: Picture) -> Picture:
    height, width = rgb.shape[:2]
    zoom = max(WIDTH / width, HEIGHT / height) * np.exp(rng.normal(0, 0.2))
    turn = rng.choice((0, 180)) + rng.normal(0, 6)
    affine = cv2.getRotationMatrix2D((width / 2, height / 2), turn, zoom)
    shift = rng.normal(((WIDTH - width) / 2, (HEIGHT - height) / 2), 20)
    moved = affine + np.column_stack([np.zeros((2, 2)), shift])
    framed = cv2.warpAffine(rgb, moved, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    return np.asarray(framed, np.uint8)


def _relit(rng: Generator, rgb: Picture) -> Picture:
    # Other makers' dermatoscopes render skin grey, yellow or blue, where HAM10000's is pink.
    mean = np.array(cv2.mean(rgb)[:3]) + 1
    gains = (mean.mean() / mean) ** rng.uniform(0, 1) * np.exp(rng.normal(0, 0.07, 3))
    saturation = rng.uniform(0.65, 1.3)
    mixing = np.diag(gains * rng.uniform(0.7, 1.12)) @ (
        saturation * np.eye(3) + (1 - saturation) / 3
    )
    curve = as_picture(255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2)))
    return np.asarray(cv2.LUT(cv2.transform(rgb, mixing), curve), np.uint8)


def _round_field(rng: Generator, rgb: Picture) -> Picture:
    edge = rng.uniform(200, 350)
    distance = radius(*rng.normal((WIDTH / 2, HEIGHT / 2), 8))
    lit = ramp(distance, edge, edge - rng.choice((2, 15, 70)))
    surround = np.full_like(rgb, 255 if rng.random() < 0.1 else rng.integers(20))
    return np.asarray(cv2.blendLinear(rgb, surround, lit, 1 - lit), np.uint8)


def _hair(rng: Generator, rgb: Picture) -> None:
    hair = strands(rng, rng.integers(5, 50), length=450, curl=0.03, width=int(rng.integers(1, 3)))
    rgb[:] = cv2.blendLinear(rgb, np.full_like(rgb, rng.integers(10, 60)), 1 - hair, hair)


def _ruler(rng: Generator, rgb: Picture) -> None:
    step, start, y = rng.uniform(6, 28), rng.uniform(0, 200), int(rng.uniform(330, 430))
    shade, width = (int(rng.choice((20, 50, 240))),) * 3, int(rng.integers(1, 4))
    for tick, x in enumerate(np.arange(start, start + rng.uniform(200, 500), step).astype(int)):
        cv2.line(rgb, (x, y), (x, y + (18 if tick % 5 else 36)), shade, width, cv2.LINE_AA)
        if tick % 10 == 0 and width > 1:
            cv2.putText(rgb, str(tick), (x - 6, y - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.6, shade)


def _ink(rng: Generator, rgb: Picture) -> None:
    """A surgeon's violet marks round the lesion."""
    marks = np.zeros((HEIGHT, WIDTH), np.uint8)
    for start in rng.uniform(0, 360, rng.integers(1, 6)):
        end = start + rng.uniform(2, 50)
        cv2.ellipse(marks, (WIDTH // 2, HEIGHT // 2), (250, 195), 0, start, end, (200,), 34)
    ink = cv2.blur(marks, (15, 15)).astype(np.float32) / 255
    rgb[:] = cv2.blendLinear(rgb, np.full_like(rgb, rng.normal((80, 50, 140), 12)), 1 - ink, ink)


def _sticker(rng: Generator, rgb: Picture) -> None:
    """The coloured patch that some clinics put beside a lesion."""
    centre = (int(rng.choice((-20, WIDTH + 20))), int(rng.integers(HEIGHT)))
    cv2.circle(rgb, centre, int(rng.integers(90, 170)), rng.uniform(20, 240, 3).tolist(), -1)
