"""Remake the gallery's figures of real data: `python scripts/make_measurements.py`. It reads SINR_DATA."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import sinr_viewer as sv
from sinr_viewer.cli import main

DATA, FOLDER = Path(os.environ["SINR_DATA"]), Path(__file__).parent.parent / "docs" / "images"


def soap_film() -> None:
    shows = "background=vorticity", "background.limits=-80,80", "streamlines.colour=plain", "streamlines.tint=#222222"
    files, views = sorted(DATA.glob("piv/tsi_insight_soapfilm/*.vec")), [f"--show={each}" for each in shows]
    with suppress(SystemExit):
        options = ["--over-time=mean", "--size=85mm", "--dpi=200", "--hide=arrows", *views]
        main(["render", *map(str, files), *options, "-o", str(FOLDER / "soap-film.png")])


def wake() -> None:
    """Three periods of its 600 times, at every second one."""
    pod, some = np.load(DATA / "simulations/cylinder_Re100_pod.npz"), slice(0, 170, 2)
    points, times = pod["points"], pod["t"][some]
    velocity = pod["mean"] + np.einsum("tm,mpc->tpc", pod["a"][some], pod["modes"])
    data = sv.read(np.tile(points, (len(times), 1)), velocity.reshape(-1, 2), times=times.repeat(len(points)))
    field = sv.fit(data)
    item = sv.Item.of(field).with_view("background", show="vorticity", colormap="RdBu_r", limits=(-3, 3))
    item = item.with_view("arrows", shown=False).with_view("probes", pins=[(3, 0)])
    sv.film(
        item, FOLDER / "wake.gif", sv.sweep("time", times[0], times[0] + 5.58 * 27 / 28), seconds=2, fps=14, size="640"
    )
    time, v = sv.history(field, (3, 0))[["time", "v"]].to_numpy().T
    rises = np.flatnonzero((v[:-1] < 0) & (v[1:] >= 0))
    period = np.diff(time[rises] - v[rises] * np.diff(time)[rises] / np.diff(v)[rises]).mean()
    axes = (figure := Figure(figsize=(6.4, 1.9), layout="constrained")).subplots()
    axes.plot(time, v, color="#ff7f0e")
    axes.set(xlabel="time", ylabel="v at (3, 0)", title=f"The period is {period:.2f}")
    figure.savefig(FOLDER / "wake-history.png")


def observer() -> None:
    pod, figure = np.load(DATA / "simulations/cylinder_Re100_pod.npz"), Figure(figsize=(11, 3.4), layout="constrained")
    velocity = pod["mean"] + np.einsum("m,mpc->pc", pod["a"][300], pod["modes"])
    item = sv.Item.of(sv.fit(pod["points"], velocity, walls=lambda x: np.linalg.norm(x, axis=1) - 0.5))
    item = item.with_view("background", show="vorticity", colormap="RdBu_r", limits=(-3, 3)).with_view(
        "arrows", shown=False
    )
    item = item.with_view("streamlines", shown=True, density=60).coloured("#222222")
    for axes, speed in zip(figure.subplots(1, 2), (0, 0.85), strict=True):
        sv.plot(item.with_view("observer", x=speed), ax=axes)
    figure.savefig(FOLDER / "observer.png", dpi=120)


def office() -> None:
    item = sv.Item.of(sv.fit(DATA / "vector_fields/office.binary.vtk")).with_view("arrows", shown=False)
    item = item.with_view("isosurface", channel="Q-criterion", level=0.02, show="speed", resolution=128)
    item = item.with_view("streamlines", shown=True, colormap="viridis", density=20)
    sv.render(item, FOLDER / "office.png", size="900")


if __name__ == "__main__":
    for make in (soap_film, office, wake, observer):
        make()
