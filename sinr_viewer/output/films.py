"""Films. Each frame is drawn, encoded and dropped, so a film of any length needs the same memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from sinr_viewer import progress
from sinr_viewer.data import Dataset
from sinr_viewer.errors import InputError
from sinr_viewer.fields import FieldLike
from sinr_viewer.files import PathLike, replacing, writable
from sinr_viewer.output.drawing import Drawer
from sinr_viewer.output.layouts import Layout, with_style
from sinr_viewer.output.pages import Page, Size
from sinr_viewer.output.pictures import Painter
from sinr_viewer.output.renderers.solid import OffscreenRenderer
from sinr_viewer.output.renderers.style import Look, look_of
from sinr_viewer.scene import Scene, SceneItem
from sinr_viewer.scene.motions import Motion, sweep, turntable
from sinr_viewer.views import Sight

FILM_SUFFIXES = [".mp4", ".gif"]
MOST_FRAMES = 1_000_000
# Looking ahead would hold dozens of frames. The colour matrix is named, because players guess it from the size.
_H264 = {"crf": "17", "preset": "veryfast", "tune": "zerolatency", "colorspace": "smpte170m", "color_range": "tv"}


def film(
    shown: Scene | SceneItem | FieldLike | Dataset,
    path: PathLike,
    motion: Motion | None = None,
    *,
    seconds: float = 4.0,
    fps: int = 25,
    size: Size = None,
    dpi: float | None = None,
    background: str = "white",
    title: str | None = None,
    axes: bool | None = None,
    time_stamp: bool | None = None,
    on_frame: Callable[[int, int], None] = lambda done, count: None,
) -> Path:
    """Write an .mp4 or a .gif of a motion: by default of time, where that runs, and else of a turntable.

    It is laid out as `render` lays out a figure, by default within 960 × 720 pixels. `on_frame` hears how many
    frames are done, and of how many. If it raises, no file is left. It returns the path.
    """
    scene, look = with_style(Scene.of(shown), title=title, axes=axes, time_stamp=time_stamp), look_of(background)
    path = writable(path, FILM_SUFFIXES, scene.inputs)
    motion = motion or (sweep("time") if scene.item.time_range else turntable())
    if not look.ground.endswith("ff"):
        raise InputError("A film's background is white or dark: MP4 has no transparency, and GIF's has ragged edges.")
    if not 1 <= fps <= (fastest := 50 if path.suffix.lower() == ".gif" else 240):
        raise InputError(f"{path.name}: the frames per second must be from 1 to {fastest}, not {fps}.")
    if not (math.isfinite(seconds) and 2 <= round(seconds * fps) <= MOST_FRAMES):
        raise InputError(f"A film has from 2 to {MOST_FRAMES:,} frames, and {seconds:g} seconds do not give that.")
    count, page, drawer = round(seconds * fps), Page.of(size, dpi, (960, 720)), Drawer()
    scene = replace(scene, camera=scene.camera or _steady_sight(scene, motion, page.pixels))
    layout = Layout.of([motion.at(scene, share) for share in np.linspace(0, 1, 25).tolist()], page, look, drawer)
    if path.suffix.lower() == ".mp4":
        width, height = (side + side % 2 for side in layout.pixels)
        sight = layout.sight if layout.corner else scene.sight((width, height))
        layout = replace(layout, pixels=(width, height), sight=sight)
    scene = replace(scene, camera=layout.sight)

    def scenes() -> Iterator[Scene]:
        for index in range(count):
            on_frame(index, count)
            progress.report(index / count)
            yield motion.at(scene, index / (count - (not motion.loops)))

    with OffscreenRenderer() as renderer, replacing(path) as draft:
        write_frames(_pictures(scenes(), layout, look, drawer, renderer), draft, layout.pixels, fps)
    return path


def _steady_sight(scene: Scene, motion: Motion, size: tuple[int, int]) -> Sight:
    """One that holds the whole motion."""
    moments = [motion.at(replace(scene, camera=scene.home(size)), share) for share in np.linspace(0, 1, 25).tolist()]
    reaches = (item.reach(at_rest=len(scene.items) == 1) for moment in moments for item in moment.items)
    corners = np.concatenate(list(reaches))
    if scene.dim == 3 and len(scene.items) > 1 and any(m.camera and m.camera.forward[0] for m in moments):
        middle, radius = (corners.min(0) + corners.max(0)) / 2, np.hypot(*np.ptp(corners, axis=0)[::2]) / 2
        corners = np.r_[corners, middle + np.array([[-radius, 0, 0], [radius, 0, 0]])]
    return scene.holding(corners, size)


def _pictures(
    scenes: Iterable[Scene], layout: Layout, look: Look, drawer: Drawer, renderer: OffscreenRenderer
) -> Iterator[Image.Image]:
    paint = Painter(look, renderer)
    for scene in scenes:
        assert scene.camera is not None
        yield paint(scene, drawer(scene, scene.camera), replace(layout, sight=scene.camera))


def write_frames(frames: Iterable[Image.Image], path: Path, size: tuple[int, int], fps: int) -> None:
    import av

    is_gif = path.suffix.lower() == ".gif"
    # FFmpeg reads some names as protocols, so it gets an open file.
    with path.open("wb") as stream, av.open(stream, "w", format="gif" if is_gif else "mp4") as container:
        rate = Fraction(fps).limit_denominator(1001)
        video: Any = container.add_stream("gif" if is_gif else "libx264", rate, {} if is_gif else _H264)
        (video.width, video.height), video.pix_fmt = size, "pal8" if is_gif else "yuv420p"

        def encode(frame: Image.Image) -> None:
            pixels = _with_palette(frame.convert("RGB")) if is_gif else np.asarray(frame)
            container.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "pal8" if is_gif else "rgba")))

        with ThreadPoolExecutor(1) as encoder:  # One frame is encoded while the next is drawn.
            last: Future[None] = encoder.submit(lambda: None)
            for frame in frames:
                last.result()
                last = encoder.submit(encode, frame)
            last.result()
        container.mux(video.encode())


def _with_palette(frame: Image.Image) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's index, and 256 ARGB colours."""
    indexed, palette = frame.quantize(255, dither=Image.Dither.NONE), np.full((256, 4), 255, np.uint8)
    colours = np.reshape(indexed.getpalette() or [], (-1, 3))
    palette[: len(colours), 1:] = colours
    return np.asarray(indexed), palette
