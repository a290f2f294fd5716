"""A film beside the drawing of its frames alone, and a CSV beside the same grid as a `.npy`."""

import tempfile
from pathlib import Path

from table import Table
from timing import timed

import sinr_viewer as sv
from sinr_viewer.output.renderers.solid import OffscreenRenderer


def film(path):
    """The drawing is timed within the same call."""
    drawing, draw = [], OffscreenRenderer.draw

    def timed_draw(*given):
        images = []
        drawing.append(timed(lambda: images.append(draw(*given))))
        return images[0]

    OffscreenRenderer.draw = timed_draw
    try:
        return timed(lambda: sv.film(sv.load("bunny"), path)), sum(drawing)
    finally:
        OffscreenRenderer.draw = draw


def csv(path):
    return [timed(lambda each=each: sv.export(sv.load("bunny"), each)) for each in (path, path.with_suffix(".npy"))]


if __name__ == "__main__":
    rows = Table("work", "against", "ours, s", "theirs, s", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        sv.render(sv.load("bunny"), Path(folder) / "imports.png")
        for work, against, (ours, theirs) in (
            ("the bunny's turntable, as an MP4", "drawing its 100 frames", film(Path(folder) / "a.mp4")),
            ("the bunny's grid, as a CSV", "the same as a `.npy`", csv(Path(folder) / "a.csv")),
        ):
            rows.row(work, against, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f} ×")
