"""The paper's figures 1 to 6 and its errors, from our models."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sinr_viewer.analysis import worst_equivariance
from sinr_viewer.data import Values
from sinr_viewer.demos.data import demo_data
from sinr_viewer.demos.originals import download_originals, find_originals
from sinr_viewer.errors import InputError
from sinr_viewer.files import PathLike, replacing
from sinr_viewer.geometry import Transform
from sinr_viewer.output.sheets import write_sheet
from sinr_viewer.scene import FieldItem, Scene, open_item
from sinr_viewer.scene.items.actions import PICTURE
from sinr_viewer.scene.scene import PALETTE
from sinr_viewer.views import Sight

# How many columns a figure has, and its panels.
Layout = tuple[int, list[tuple[str, Scene]]]
_NEEDS = "needs Dimetrodon's originals: set SINR_DATA, or pass --download"


def _framed(item: FieldItem, width: float, height: float) -> Scene:
    return Scene([item], camera=Sight(item.display.origin, height, (round(1000 * width / height), 1000)))


def _law(device: str | None) -> Layout:
    flow = open_item("flow", device).at(2.2).with_view("z", shown=False).with_view("arrows", density=15)
    flow = flow.coloured("#8b95a1").alone()
    panels = {
        "the field f": flow,
        "points moved only": flow.posed(rotate=90).acting("points only"),
        "vectors turned only": flow.posed(rotate=90).acting("vectors only"),
        "both: ρ(g) f(g⁻¹x)": flow.posed(rotate=90),
    }
    marked = (
        replace(item, views=(*item.views, *item.marks((-1.0, 0.5), int(item is not flow)))) for item in panels.values()
    )
    return 2, [(title, _framed(item, 6.9, 6.9)) for title, item in zip(panels, marked, strict=True)]


def _composition(device: str | None) -> Layout:
    bunny = open_item("bunny", device).with_view("normals", shown=False).with_view("z", shown=False)
    floor = bunny.display.origin[1] - bunny.field.box.bounds()[0, 1]
    # x and z on the floor, the scale, the turn about y, and whether it is mirrored.
    places = [(0, -0.1, 1.5, 15, 0), (-0.25, -0.06, 1, 150, 0), (0.25, -0.05, 1.1, -30, 0), (-0.14, 0.16, 0.7, -20, 1)]
    places += [(0.02, 0.2, 0.5, 60, 0), (0.17, 0.17, 0.65, 25, 0), (-0.3, 0.15, 0.45, -50, 1), (0.31, 0.19, 0.4, 0, 0)]
    items = [
        bunny.posed(rotate=(0, turn, 0), scale=scale, move=(x, floor * scale, z), mirror=bool(mirror)).coloured(colour)
        for (x, z, scale, turn, mirror), colour in zip(places, PALETTE, strict=True)
    ]
    tilt = Transform.rotate_degrees(-24, 0, 0)
    centre = bunny.display.origin + np.array([0, 0.1, 0])
    items = [item.with_view("surface", resolution=256) for item in items]
    return 1, [("", Scene(items, camera=Sight(centre, 0.39, (2000, 1000), tilt @ [0, 0, -1], tilt @ [0, 1, 0])))]


def _normals(device: str | None) -> Layout:
    bunny = open_item("bunny", device).with_view("surface", colour="normal", resolution=192).with_view("z", shown=False)
    bunny = bunny.with_view("normals", count=260, tint="#3a3f47")
    panels = {
        "at rest": bunny,
        "rotated": bunny.posed(rotate=(0, 60, 25)),
        "mirrored": bunny.posed(mirror=True),
        "scaled and moved": bunny.posed(scale=0.55, move=(0.045, 0.045, 0)),
    }
    return 4, [(title, _framed(item, 0.22, 0.22)) for title, item in panels.items()]


def _flow(device: str | None) -> Layout:
    flow = open_item("flow", device).at(np.pi).with_view("arrows", density=13, length=1.15)
    return 4, [(f"z turned by {angle}°", _framed(flow.posed(rotate=angle), 7, 7)) for angle in (0, 90, 180, 270)]


def _frames(device: str | None) -> Layout:
    item = open_item("dimetrodon", device).with_view("arrows", shown=False).with_view("z", shown=False)
    shows = ("first frame", "second frame")
    return 2, [(show, _framed(item.with_view("background", show=show, opacity=1.0), 584, 388)) for show in shows]


def _optical_flow(device: str | None) -> Layout:
    """Only the frame is turned. The encoder reads z from it."""
    item = open_item("dimetrodon", device).with_view("z", shown=False).with_view("arrows", density=22, length=0.9)
    turned, titles = item.posed(rotate=90), ("z as fitted", "z turned by 90°")
    if item.field.pictures:
        item, turned = item.acting(PICTURE), turned.acting(PICTURE)
        titles = ("z from the first frame", "z from that frame, turned by 90°")
    return 2, [(title, _framed(each, 604, 604)) for title, each in zip(titles, (item, turned), strict=True)]


FIGURES: dict[int, Callable[[str | None], Layout]] = dict(
    enumerate((_law, _composition, _normals, _flow, _frames, _optical_flow), start=1)
)


def remake_paper(folder: PathLike, *, download: bool = False, device: str | None = None) -> Iterator[str]:
    """Write each figure as PNG and PDF, and errors.md. It yields a line for each thing that is made or left out."""
    folder = Path(folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made into a folder ({error.strerror}).") from error
    at_hand = bool(find_originals("dimetrodon") or (download and download_originals("dimetrodon")))
    for number, layout in FIGURES.items():
        if number == 5 and not at_hand:
            yield f"Figure 5 is left out. It {_NEEDS}."
            continue
        columns, panels = layout(device)
        write_sheet(
            panels, paths := [folder / f"figure-{number}{suffix}" for suffix in (".png", ".pdf")], columns=columns
        )
        yield str(paths[0]) + f" (without the frames, for which it {_NEEDS})" * (number == 6 and not at_hand)
    table = _error_table(at_hand, device)
    with replacing(folder / "errors.md") as draft:
        draft.write_text(table, encoding="utf-8")
    yield f"{folder / 'errors.md'}\n\n{table}"


def _error_table(at_hand: bool, device: str | None) -> str:
    rows = [("", "paper", "ours"), ("---",) * 3]
    for demo, theirs, on in (("flow", "about 1e-7", "new points"), ("dimetrodon", "about 1e-3", "the training pixels")):
        ours = f"{_worst_mse(open_item(demo, device)):.1e}" if demo == "flow" or at_hand else _NEEDS
        rows.append((f"{demo}: MSE on {on}, the worst of 16 rotations and mirrors", theirs, ours))
    withheld = open_item("dimetrodon", device).field.about.fit.withheld["flow"]["mse"]
    rows.append(("dimetrodon: MSE on withheld pixels, as the fit stored it", "not given", f"{withheld:.1e}"))
    for demo in ("bunny", "flow", "dimetrodon"):
        error = max(worst_equivariance(open_item(demo, device).field).values())
        rows.append((f"{demo}: equivariance error, the worst of 8 random poses", "not given", f"{error:.1e}"))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _worst_mse(item: FieldItem) -> float:
    """The data is transformed, and the network is evaluated with the transformed z."""
    data, errors = demo_data(item.name), []
    assert isinstance(data, Values)
    points, times, truth = data.points, data.times, data.values
    if data.formula:  # Other points than those that it was fitted to.
        points, times = (
            item.field.random_points(20_000, seed=1),
            np.linspace(0, 2 * np.pi, 20_000),
        )
        (truth,) = data.formula(points, times).values()
    for index in range(16):
        posed = item.posed(rotate=45 * index, mirror=index >= 8)
        (values,) = posed.steered(posed.pose @ points, times).values()
        errors.append(np.mean((values - truth @ posed.pose.matrix.T) ** 2))
    return float(max(errors))
