"""z from a turned, relit, partly covered and noisy picture: the encoder beside the paper's centroid."""

import os
import sys
from pathlib import Path

import numpy as np
import skimage.data
from table import Table

import sinr_viewer as sv
from sinr_viewer.data.readers.images.frames import frame_of
from sinr_viewer.steerable.resampling import squared_radii

sys.path.append(str(Path(__file__).parent.parent))
from tests.pictures import spoilt, turned

POSES = 300
OTHERS = ("astronaut", "camera", "coffee", "chelsea", "brick", "grass", "gravel", "coins", "rocket", "moon", "text")


def by_centroid(pixels):
    """Of the central disc alone, which is kinder to it than the whole canvas."""
    grey, disc = pixels.mean(axis=2), squared_radii(*pixels.shape[:2]).numpy() < (min(pixels.shape[:2]) / 2 - 1) ** 2
    return frame_of(np.where(disc, grey, grey[disc].mean()))


def by_encoder(field, picture):
    try:
        return sv.align(field, picture).matrix
    except sv.NoMatch:
        return None


def figures(found, true, first):
    """The angle is that of z's `first` vector, whatever the hand. No match counts as 180° and a wrong hand."""
    hands = [f is not None and np.linalg.det(f @ t) > 0 for f, t in zip(found, true, strict=True)]
    angles = [
        180.0 if f is None else np.degrees(np.arccos(min((f @ first) @ (t @ first), 1)))
        for f, t in zip(found, true, strict=True)
    ]
    return f"{np.median(angles):.2f}°", f"{np.quantile(angles, 0.9):.2f}°", f"{sum(hands)} of {len(hands)}"


def false_matches(field, diameter):
    greys = (np.atleast_3d(getattr(skimage.data, name)()) for name in OTHERS)
    pictures = [
        turned(grey, 30, canvas=(diameter, diameter), scale=zoom * diameter / min(grey.shape[:2]))[0]
        for grey in greys
        for zoom in (1, 1.3, 1.7, 2.2)
    ]
    return f"{sum(by_encoder(field, picture) is not None for picture in pictures)} of {len(pictures)}"


def fields():
    yield from (sv.open_item(name).field for name in ("dimetrodon", "motorcycle"))
    for name in ("Venus", "RubberWhale"):
        folder = Path(os.environ["SINR_DATA"], "optical_flow", "middlebury", name)
        yield sv.fit([folder / "flow10.flo", folder / "frame10.png"], encoder=True, name=f"{name}, fitted here")


if __name__ == "__main__":
    table = Table("frame", "z from", "median error", "9 of 10 within", "mirror right", "other pictures that match")
    for field in fields():
        first, rng, rows = field.pictures[0].pixels, np.random.default_rng(0), []
        at_rest = by_centroid(first)
        for index in range(POSES):
            picture, g = turned(first, rng.uniform(0, 360), index % 2)
            picture = spoilt(picture, rng)
            rows.append((by_encoder(field, picture), by_centroid(picture) @ at_rest.T, g.matrix))
        encoded, centroids, true = zip(*rows, strict=True)
        table.row(
            field.about.name,
            "the encoder",
            *figures(encoded, true, at_rest[:, 0]),
            false_matches(field, min(first.shape[:2])),
        )
        table.row("", "the centroid", *figures(centroids, true, at_rest[:, 0]), "")
