"""Small files of the kinds that readers get wrong. They are in tests/cases, and all are synthetic."""

from pathlib import Path

import numpy as np
import pytest

import sinr_viewer as sv

CASES = Path(__file__).parent.parent / "cases"


def read(*names, **options):
    return sv.read([CASES / name for name in names], **options)


def at(data, point, channel=None, time=None):
    return data.as_field()([point], time)[channel or next(iter(data.channels))][0].tolist()


def test_a_decimal_in_a_name_is_the_time():
    series = read("series_decimal")
    assert series.moments == (0.05, 0.1, 0.15, 0.2, 0.25)
    assert np.allclose(series.values[:, 0], series.times)
    assert "Order: " in series.summary()


def test_times_in_the_files_win():
    assert read("series_timevalue").moments == (0, 0.1, 0.5, 2)


def test_comsol_has_a_set_of_columns_for_each_time():
    data = read("comsol_times.txt")
    assert (len(data.moments), data.channels["velocity"].unit) == (2, "m/s")
    assert not np.array_equal(*(frame.arrays["velocity"] for frame in data.frames))


def test_longitude_is_x_whichever_comes_first():
    wind = read("west_wind.csv", flat=True)
    assert wind.bounds().tolist() == [[0, 40], [11, 49]]
    assert wind.values[:, 0].min() > 0
    assert not wind.values[:, 1].any()


@pytest.mark.parametrize(
    ("name", "count"),
    {
        "dantec.csv": 104,
        "walls.csv": 768,
        "pivlab_tecplot.dat": 104,
        "fill_value.csv": 80,
        "tecplot_fe.dat": 30,
        "blocks_mixed.vtm": 60,
        "unknown_key.vtu": 120,
        "cloud_rgb.txt": 400,
        "cloud_intensity.csv": 400,
        "cloud.obj": 400,
    }.items(),
)
def test_all_that_is_valid_is_kept_and_nothing_else(name, count):
    data = read(name)
    assert (len(data.points), data.is_shape) == (count, name.startswith("cloud"))


def test_positions_are_not_node_numbers():
    assert read("dantec.csv").bounds()[:, 0].tolist() == [100, 127.5]
    assert read("tecplot_fe.dat").bounds().tolist() == [[0, 0], [1, 1]]
    assert read("blocks_mixed.vtm").bounds()[:, 0].tolist() == [0, 11]


def test_masks_and_fill_values_are_gaps_and_are_listed():
    assert not read("pivlab_tecplot.dat").as_field().covers([[5.5, 4.5]])[0]
    filled = read("fill_value.csv")
    field = filled.as_field()
    assert np.abs(field(field.random_points(2000))["velocity"]).max() <= np.abs(filled.values).max() < 100
    assert "fill values (-9999)" in filled.summary()


def test_a_thin_jet_is_not_wild():
    jet = read("thin_jet.csv")
    assert jet.values[jet.points[:, 1] == 12, 0] == pytest.approx(5, abs=0.3)
    assert not jet.left_out


def test_pivlabs_y_points_down_unless_told_otherwise():
    data = read("pivlab_y_down.txt")
    fastest = data.values[:, 0].argmax()
    assert data.about.y_down
    assert data.points[fastest, 1] < data.points[:, 1].mean()
    assert data.values[fastest, :2].min() > 0
    assert not read("pivlab_y_down.txt", y_down=False).about.y_down


@pytest.mark.parametrize(("name", "across"), [("stereo.csv", 1), ("cross_section.vti", 5)])
def test_a_component_out_of_the_plane_is_a_channel(name, across):
    data = read(name)
    assert (data.dim, len(data.channels)) == (2, 2)
    assert data.values[:, 2] == pytest.approx(across)


def test_a_table_along_x_and_z_is_2d():
    data = read("xz_plane.csv")
    assert (data.about.plane.axes, data.channels["velocity"].type) == ("xz", sv.FieldType.vector(2))


def test_a_concave_polygon_keeps_its_slot():
    assert read("concave.obj").surface.area == pytest.approx(30)


def test_gltf_is_unpacked_and_instanced():
    assert np.ptp(read("quantized.gltf").bounds(), axis=0) == pytest.approx([1, 1, 1], abs=1e-4)
    cubes = read("instances.gltf")
    assert (len(cubes.faces), cubes.bounds()[:, 0].tolist()) == (36, [0, 7])


def test_nifti_vectors_are_turned_to_the_worlds_axes():
    assert np.allclose(read("ants_warp.nii.gz").values, [1, 2, 3])
    axis = np.linalg.eigh(read("fsl_tensor.nii.gz").values[0].reshape(3, 3))[1][:, -1]
    assert np.allclose(np.abs(read("fsl_V1.nii.gz").values @ axis), 1, atol=1e-3)
    assert np.abs(axis @ [1, 1, 0]) == pytest.approx(2**0.5, abs=1e-3)


def test_three_numbers_are_not_always_a_velocity():
    data = read("vorticity.vti")
    assert "'velocity' is U." in data.notes
    assert (data.channels["vorticity"].type.rank, data.channels["vorticity"].type.odd) == (1, True)
    mesh = read("surface_with_colour.vtp")
    assert (len(mesh.faces), mesh.has_colours) == (240, True)


def test_components_that_were_saved_apart_are_joined():
    data = read("components.vti")
    assert list(data.channels) == ["velocity", "Density"]
    assert np.allclose(data.values[:, :3], data.points[:, [1, 0, 2]] * [-1, 1, 0])


def test_a_turned_image_lies_where_it_is():
    field = (data := read("turned.vti")).as_field()
    inside = data.box @ np.random.default_rng(0).random((500, 3))
    assert field.covers(inside).all()
    assert np.allclose(field(inside)["velocity"], inside, atol=1e-5)
    assert np.abs(data.box.inverse() @ data.points - 0.5).max() == pytest.approx(0.5)


@pytest.mark.parametrize("names", ["channels_first.npy", "flow.pfm", "pair.tif", "hot_a.tif hot_b.tif"])
def test_flows_in_other_containers(names):
    flow = read(*names.split())
    assert np.quantile(flow.values, [0.05, 0.95], axis=0) == pytest.approx(np.array([[3, -1]] * 2), abs=0.15)
