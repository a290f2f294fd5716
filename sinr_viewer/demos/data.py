"""The demos' data, for fitting them, for showing their truth, and for their photographs."""

import dataclasses

import numpy as np

from sinr_viewer.data import Dataset, Values, read
from sinr_viewer.demos.originals import download_originals, find_originals
from sinr_viewer.demos.table import TABLE
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About, Picture
from sinr_viewer.geometry import Array


def paper_flow(points: Array, time: Array | float) -> Array:
    """The paper's equations 20 to 22."""
    x, y = points.T
    u = np.sin(time) * (np.sin(x) - np.cos(y)) + 0.5 * np.cos(time)
    return np.stack([u, np.cos(time) * (np.cos(x) + np.sin(y))], axis=1)


def demo_data(demo: str, *, download: bool = False) -> Dataset:
    """What a demo was fitted to. Files that are not at hand are fetched only if `download` is set."""
    if demo == "family":
        raise InputError("The family demo has three sets of data, so there is no one truth to compare it with.")
    data = (
        _from_files(demo, download)
        if TABLE[demo].originals
        else {
            "flow": _flow,
            "motorcycle": _motorcycle,
            "types": _types,
            "moebius": _moebius,
            "turbulence": _turbulence,
        }[demo]()
    )
    unit = "m" if demo == "bunny" else data.about.position_unit
    about = dataclasses.replace(data.about, name=demo, credit=TABLE[demo].credit, position_unit=unit)
    about = dataclasses.replace(about, time_unit="days") if demo == "wind" else about  # They count from 1 January.
    return dataclasses.replace(data, about=about)


def demo_of(about: About) -> str:
    if about.fit.demo not in TABLE:
        raise InputError(f"{about.name} is not a demo, so its data cannot be found. Name the files instead.")
    return about.fit.demo


def demo_pictures(demo: str) -> tuple[Picture, ...]:
    """A demo's two frames, where it has them and they are at hand."""
    if demo == "motorcycle":
        from skimage.data import stereo_motorcycle

        return tuple(Picture(frame) for frame in stereo_motorcycle()[:2])
    if demo == "dimetrodon" and (paths := find_originals(demo)):
        from sinr_viewer.data.readers.images.photographs import read_frame

        return tuple(Picture(read_frame(path)) for path in paths[1:])
    return ()


def _from_files(demo: str, download: bool) -> Dataset:
    paths = find_originals(demo) or (download_originals(demo) if download else None)
    if paths is None:
        raise InputError(
            f"The original data of '{demo}' is not here. Set SINR_DATA to a folder that holds "
            f"{TABLE[demo].originals[0].path}, or ask for a download: sinr-viewer check {demo} --download"
        )
    return read(paths)


def _flow() -> Dataset:
    data = read(paper_flow, bounds=[[-np.pi, -np.pi], [np.pi, np.pi]], time_range=(0.0, 2 * np.pi))
    assert isinstance(data, Values)
    return dataclasses.replace(data, axes=np.array([[0.0, 0.5], [1.0, 0.0]]))


def _turbulence() -> Dataset:
    """The true flow from the demo's vortices, which it was not trained on."""
    from sinr_viewer.demos import navier_stokes as solver

    maps = np.pad(solver.solved(solver.demo_state()[None])[0].numpy(), [(0, 0), (0, 0), (0, 1), (0, 1)], "wrap")
    t, y, x = np.indices(maps[:, 0].shape).reshape(3, -1)
    return read(np.c_[x, y] * solver.SIDE / solver.CELLS, np.moveaxis(maps, 1, 3).reshape(-1, 2), times=t * solver.STEP)


def _types() -> Dataset:
    """The same numbers under different types, so that all that differs is the rule."""

    def formula(points: Array) -> dict[str, Array]:
        x, y = points.T
        bumps = [np.exp(-((x - a) ** 2 + (y - b) ** 2) * 5) for a, b in ((0.45, 0.1), (-0.3, 0.45), (-0.25, -0.5))]
        scalar, angle = bumps[0] + 0.6 * bumps[1] - 0.8 * bumps[2], 0.5 + 0.7 * x + 0.4 * y
        vector = np.c_[np.cos(angle), np.sin(angle)] * (0.8 + 0.2 * y[:, None])
        tensor = vector[:, :, None] * vector[:, None] + 0.3 * np.eye(2)
        scalars = {"scalar": scalar, "pseudo-scalar": scalar, "density": sum(bumps)}
        return (
            scalars
            | {"tensor": tensor}
            | dict.fromkeys(("vector", "pseudo-vector", "covector"), vector)
            | {"3-tensor": triple(angle)}
        )

    def triple(angle: Array) -> Array:
        spokes = np.stack(
            [np.c_[np.cos(angle + k * 2 * np.pi / 3), np.sin(angle + k * 2 * np.pi / 3)] for k in range(3)]
        )
        return np.einsum("sni,snj,snk->nijk", spokes, spokes, spokes)

    types = {name: name for name in formula(np.zeros((1, 2)))} | {"3-tensor": "tensor(3,0)"}
    return read(formula, bounds=[[-1, -1], [1, 1]], types=types)


def _moebius() -> Dataset:
    """Going once round, the side changes its sign, and so must a sign-flip. So that is 0 somewhere."""
    from sinr_viewer.domains.curved.manifold import Manifold

    strip = Manifold.moebius(240, 25)
    x, y, z = strip.vertices.T
    angle, outward = np.arctan2(y, x), np.c_[x, y, 0 * z] / np.hypot(x, y)[:, None]
    across = outward * np.cos(angle / 2)[:, None] + np.outer(np.sin(angle / 2), [0, 0, 1])
    side, ahead = np.vecdot(strip.vertices - outward, across), np.cross([0, 0, 1], outward)
    flow = (1 + 0.5 * np.cos(2 * angle))[:, None] * ahead + (0.8 * np.sin(2.5 * angle))[:, None] * across
    values = {
        "sign-flip": (np.cos(1.5 * angle) + 1.5 * side) * np.sign(np.vecdot(strip.normals, np.cross(ahead, across))),
        "velocity": flow,
        "line": np.cos(angle)[:, None] * across + np.sin(1.5 * angle)[:, None] * ahead,
    }
    return read(strip, values, types={"sign-flip": "sign-flip", "velocity": "tangent", "line": "line"})


def _motorcycle() -> Dataset:
    from skimage.data import stereo_motorcycle

    from sinr_viewer.data.assembling import finished
    from sinr_viewer.data.contents import Options
    from sinr_viewer.data.readers.images.frames import flow_contents

    left, right, disparity = stereo_motorcycle()
    return finished(
        flow_contents(np.stack([-disparity, np.zeros_like(disparity)], axis=2), "motorcycle", [left, right]), Options()
    )
