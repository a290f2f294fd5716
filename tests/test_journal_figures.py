"""Colour scales, axes and sizes on paper."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image

import sinr_viewer as sv
from sinr_viewer.scene.probe import reading
from sinr_viewer.scene.script import script_of
from sinr_viewer.views import ColouredView
from tests.fields import demo
from tests.test_measures import SQUARE, vortices

RAMP = sv.read(SQUARE * [2, 1] + [100, 50], SQUARE[:, 0])


def axes_with(shown):
    return sv.plot(shown, ax=Figure(layout="constrained").subplots())


def pixel_at(axes, point):
    axes.figure.savefig(stream := io.BytesIO(), format="png")
    x, y = axes.transData.transform(point).astype(int)
    return np.array(Image.open(stream))[-1 - y, x, :3] / 255


def texts_in(path):
    return [node.text for node in ElementTree.parse(path).getroot().findall(".//{*}text")]


@pytest.mark.parametrize("pose", [sv.Pose(), sv.Pose(rotate=30, mirror=True)])
@pytest.mark.parametrize(
    ("settings", "share"), [({"limits": (0, 10)}, 0.5), ({"limits": (1, 625), "scale": "log"}, 0.25)]
)
def test_a_plot_is_in_the_datas_coordinates_and_the_chosen_colours(pose, settings, share):
    item = sv.Item.of(RAMP).with_view("background", colormap="piyg", **settings)
    axes = axes_with(item.posed(g := pose.transform(item)))
    assert pixel_at(axes, g @ np.array([110.0, 55])) == pytest.approx(colormaps["PiYG"](share)[:3], abs=0.03)
    (image,) = axes.images
    assert (image.get_clim(), image.colorbar.extend) == (settings["limits"], "max" if share == 0.5 else "min")
    assert (axes.get_xlabel(), np.nanmax(image.get_array())) == ("x", pytest.approx(20, abs=0.2))


def test_the_key_arrow_is_as_long_as_an_arrow_of_its_value():
    axes = axes_with(sv.read(SQUARE, np.tile([2.0, 0], (len(SQUARE), 1))))
    axes.figure.draw_without_rendering()
    arrow = axes.transData.transform(axes.collections[0].get_paths()[0].vertices)
    assert axes.patches[0].get_window_extent().width == pytest.approx(np.ptp(arrow[:, 0]), rel=1e-3)
    assert [text.get_text() for text in axes.texts] == ["2"]


def test_automatic_limits_ignore_outliers_hold_still_and_mark_what_is_clipped():
    fine = np.indices((100, 100)).reshape(2, -1).T / 5
    spiky = sv.read(fine, np.where(np.arange(len(fine)) % 1013 == 500, 1e4, fine[:, 0]))
    (image,) = axes_with(spiky).images
    assert (image.get_clim()[1] < 31, image.colorbar.extend) == (True, "max")
    flow = sv.open_item("flow").with_view("background", show="vorticity")
    (limits,) = {axes_with(flow.at(time)).images[0].get_clim() for time in (0, 2)}
    assert limits[0] == -limits[1]


@pytest.mark.parametrize("name", ["flow", "vortex"])
def test_every_coloured_view_takes_a_quantity_a_colormap_and_limits(name):
    item = sv.open_item("flow") if name == "flow" else sv.Item.of(vortices()[2])
    for view in (view for view in item.views if isinstance(view, ColouredView)):
        changed = item.with_view(view.name, show="Velocity_y", colormap="PiYG", limits=(-0.2, 0.3))
        sight = sv.Scene([changed]).home((200, 150))
        (drawn,) = (part.draw(sight) for part in changed.parts(sight) if part.view.name == view.name)
        assert (drawn.legend.label, drawn.legend.colormap, drawn.legend.limits) == ("velocity y", "PiYG", (-0.2, 0.3))
        assert np.nanmin(drawn.values) < 0 < np.nanmax(drawn.values), view.name


def test_the_error_is_a_quantity_and_hovering_reads_what_is_shown(tmp_path):
    np.savetxt(tmp_path / "a.csv", np.c_[SQUARE, np.sin(SQUARE)], delimiter=",", header="x,y,u,v", comments="")
    item = sv.compared(sv.Item.of(sv.fit(tmp_path / "a.csv", smoothing=1)), "prediction", tmp_path / "a.csv")
    item = item.with_view("background", show="error x").posed(move=(1, 0))
    item = sv.open_scene(sv.save_scene(sv.Scene([item]), tmp_path / "a.scene.json").stored[0]).item
    line = reading(item, sv.Scene([item]).home((99, 99)), np.array([6.0, 5])).splitlines()[1]
    assert float(re.match(r"error \((.*),", line)[1]) == pytest.approx(
        item.field([[5, 5]])["velocity"][0, 0] - np.sin(5), abs=1e-3
    )


def test_one_command_gives_a_one_column_figure_of_mean_vorticity(data, command, tmp_path):
    shows = ["background=vorticity", "background.limits=-80,80", "streamlines.colour=plain", "arrows.colour=plain"]
    arguments = [*sorted(data.glob("piv/tsi*/*")), "--over-time", "mean", "--size", "85mm", "--title", "$a_$ <b>"]
    for suffix in ("pdf", "svg"):
        assert (
            command("render", *arguments, *(f"--show={each}" for each in shows), "-o", tmp_path / f"a.{suffix}")[0] == 0
        )
    width = float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", (tmp_path / "a.pdf").read_bytes())[1])
    assert width == pytest.approx(85 / 25.4 * 72, abs=0.2)
    assert {"x (mm)", "y (mm)", "vorticity (1/s)", "−80", "80", "$a_$ <b>"} <= set(
        texts := texts_in(tmp_path / "a.svg")
    )
    assert any(text.endswith(" m/s") for text in texts)
    assert min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", (tmp_path / "a.svg").read_text()))) >= 7


@pytest.mark.parametrize(
    ("size", "dpi", "pixels"),
    [("2x1,5in", 100, (200, 150)), ((2, 1.5), 100, (200, 150)), ("50.8 × 25.4 MM", None, (600, 300))],
)
def test_a_size_on_paper_has_its_pixels_and_its_dpi(size, dpi, pixels, tmp_path):
    image = Image.open(sv.render(RAMP, tmp_path / "a.png", size=size, dpi=dpi))
    assert (image.size, round(image.info["dpi"][0])) == (pixels, dpi or 300)


@pytest.mark.parametrize("shown", [lambda: RAMP, lambda: demo("bunny"), lambda: vortices()[1], lambda: demo("types")])
def test_a_figure_is_tight_and_nothing_is_cut_off(shown, tmp_path):
    ink = np.array(Image.open(sv.render(shown(), tmp_path / "a.png", size="500")).convert("L")) < 250
    rows, columns = np.nonzero(ink)
    assert np.ptp(rows) * np.ptp(columns) > 0.8 * ink.size
    assert not np.r_[ink[0], ink[-1], ink[:, 0], ink[:, -1]].any()


def test_z_is_in_a_figure_of_data_only_when_it_is_asked_for(tmp_path):
    item = sv.Item.of(RAMP)
    assert [len(axes_with(each).collections) for each in (item, item.with_view("z", shown=True))] == [0, 1]


def test_a_3d_field_opens_at_an_angle_in_a_labelled_box_and_time_is_stamped(tmp_path):
    assert abs(sv.Scene([vortices()[1]]).home((9, 9)).forward).max() < 0.9
    assert {"x", "y", "z", "0"} <= set(texts_in(sv.render(vortices()[1], tmp_path / "a.svg", size=(400, 300))))
    assert "time 2.00" in texts_in(sv.render(sv.open_item("flow").at(2), tmp_path / "b.svg"))


def test_streamlines_pass_through_their_seeds():
    item = (
        sv.open_item("flow")
        .posed(rotate=30)
        .with_view("streamlines", seeds=[(1, 2)], line=[(0, -1), (0, 1)], density=9)
    )
    sight = sv.Scene([item]).home((99, 99))
    (lines,) = (part.draw(sight) for part in item.parts(sight) if part.view.name == "streamlines")
    for curve, seed in enumerate([(1, 2), *np.linspace((0, -1), (0, 1), 9)]):
        assert abs(lines.points[lines.curve == curve] - seed).sum(axis=1).min() < 1e-12


def test_a_script_keeps_colours_and_style(tmp_path, monkeypatch):
    item = sv.open_item("flow").with_view("contours", show="u", limits=(-1, 1), level=0.5, shown=False)
    scene, names = sv.Scene([item], style=sv.Style(title='"; x')), {}
    monkeypatch.chdir(tmp_path)
    exec(script_of(scene, "40mm", "white", 100), names)
    assert (names["scene"].item.views, names["scene"].style) == (item.views, scene.style)


def test_fields_data_items_and_scenes_are_pictures_in_a_notebook():
    for shown in (demo("flow"), RAMP, RAMP.as_field(), sv.Item.of(RAMP), sv.Scene([RAMP])):
        assert np.array(Image.open(io.BytesIO(shown._repr_png_()))).std() > 10


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--show", "arrows.colormap=virdis"), "viridis"),
        (("--show", "arrows.limits=3,1"), "a lower and a higher"),
        (("--show", "arrows.limits=-1,1", "--show", "arrows.scale=log"), "above 0"),
        (("--size", "9 furlongs"), "85x60mm"),
        (("--size", "5x5mm"), "too small"),
        (("--over-time", "median"), "mean, rms, reynolds"),
    ],
)
def test_a_bad_figure_gets_one_message(arguments, cause, command, tmp_path):
    status, _, said = command("render", "flow", *arguments, "-o", tmp_path / "a.png")
    assert (status, cause in said, list(tmp_path.iterdir())) == (2, True, [])
