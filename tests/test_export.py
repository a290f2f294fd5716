import csv

import cv2
import numpy as np
import pytest
import pyvista
import trimesh

import sinr_viewer as sv
from sinr_viewer.analysis.chamfer import distances_to
from sinr_viewer.demos.data import paper_flow
from tests.fields import demo, handedness, helix, patch
from tests.test_fitting import LATTICE

FAR = sv.Transform.translate([1e7, -1e7, 1e7])


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".STL", ".glb"])
@pytest.mark.parametrize("mirror", [False, True])
def test_a_mesh_faces_outward_and_keeps_its_handedness(tmp_path, suffix, mirror):
    field = sv.Pose(mirror=mirror).transform(helix()) @ helix()
    mesh = trimesh.load_mesh(sv.export(field, tmp_path / f"helix{suffix}", resolution=48))
    assert mesh.volume > 0
    assert (handedness(mesh.vertices) > 0.6) != mirror
    assert np.median((mesh.vertex_normals * field(mesh.vertices)["normal"]).sum(axis=1)) > 0.98


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".glb"])
@pytest.mark.parametrize("g", [FAR, sv.Transform.scale([1e-6] * 3)])
def test_a_far_or_tiny_mesh_keeps_its_digits(tmp_path, suffix, g):
    mesh = trimesh.load_mesh(sv.export(g @ demo("bunny"), tmp_path / f"bunny{suffix}", resolution=24), process=False)
    np.testing.assert_allclose(
        g.inverse() @ mesh.vertices,
        sv.surface(g @ demo("bunny"), 24).vertices / g.mean_scale - g.translation,
        atol=1e-7,
    )


def test_stl_is_refused_where_it_would_damage_the_shape(tmp_path):
    (tmp_path / "far.stl").write_text("old")
    with pytest.raises(sv.InputError, match=r"far.stl: STL holds only float32"):
        sv.export(FAR @ demo("bunny"), tmp_path / "far.stl", resolution=24)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"far.stl": "old"}


def test_a_solid_bunny_is_watertight_and_still_the_bunny(command, tmp_path):
    command("export", "bunny", "-o", tmp_path / "solid.ply", "--solid", "--resolution", 96, "--mirror")
    mesh = trimesh.load_mesh(tmp_path / "solid.ply")
    assert mesh.is_volume
    assert mesh.body_count == 1
    assert mesh.volume == pytest.approx(7.55e-4, rel=0.03)
    skin = sv.surface(sv.Pose(mirror=True).transform(demo("bunny")) @ demo("bunny"), 96).vertices[::20]
    assert distances_to(mesh.vertices, mesh.faces, skin).mean() < 5e-5


def test_a_solid_sheet_has_a_thickness(tmp_path):
    sheet = sv.fit([[0, 0, 0], [1, 0, 0], [1, 1, 0.1], [0, 1, 0.1]], faces=[[0, 1, 2], [0, 2, 3]], steps=80)
    assert sv.surface(sheet, 48).area == pytest.approx(1, abs=0.1)
    mesh = trimesh.load_mesh(sv.export(sheet, tmp_path / "sheet.stl", resolution=48, solid=True))
    assert mesh.is_volume
    assert 0.003 < mesh.volume < 0.05


def test_a_flo_keeps_the_frames_pixels_and_its_gaps(tmp_path):
    flow = cv2.readOpticalFlow(str(sv.export(patch(), tmp_path / "patch.flo")))
    assert flow.shape == (80, 120, 2)
    np.testing.assert_allclose(flow[5:30, 80:115], np.broadcast_to([3, 0], (25, 35, 2)), atol=1e-4)
    assert (abs(flow) < 1e9).all(axis=2).sum() == 25 * 35
    turned = np.load(sv.export(sv.Pose(rotate=90).transform(patch()) @ patch(), tmp_path / "turned.npy"))
    np.testing.assert_allclose(turned, np.rot90(np.where(flow < 1e9, flow, np.nan))[..., ::-1] * [1, -1], atol=1e-4)


def test_grids_hold_the_posed_field_at_the_time_asked_for(command, tmp_path):
    g = sv.Pose(rotate=30, scale=2, move=(1e7, 0)).transform(demo("flow"))
    for name in ("flow.vti", "flow.csv"):
        flags = ["--rotate", 30, "--scale", 2, "--move", "1e7,0", "--time", 1, "--resolution", 20]
        assert command("export", "flow", "-o", tmp_path / name, *flags)[0] == 0
    table, image = np.loadtxt(tmp_path / "flow.csv", delimiter=",", skiprows=1), pyvista.read(tmp_path / "flow.vti")
    np.testing.assert_allclose(table[:, 2:], paper_flow(g.inverse() @ table[:, :2], 1.0) @ g.matrix.T, atol=1e-4)
    known = np.isfinite(image["velocity"][:, 0])
    assert 0.4 < known.mean() < 0.6
    np.testing.assert_allclose(np.c_[image.points[known, :2], image["velocity"][known, :2]], table, atol=1e-4, rtol=0)


def test_a_volume_and_its_mesh_coincide(tmp_path):
    field = sv.Pose(rotate=(10, 20, 30)).transform(demo("bunny")) @ demo("bunny")
    image = pyvista.read(sv.export(field, tmp_path / "bunny.vti", resolution=40))
    near = np.abs(image["distance"]) < 5e-4
    assert near.sum() > 200
    assert np.quantile(np.abs(image["distance"] - field(image.points)["distance"])[near], 0.95) < 1e-6
    array = np.load(sv.export(field, tmp_path / "bunny.npy", resolution=40, channels=["distance"]))
    np.testing.assert_allclose(array, image["distance"].reshape(image.dimensions[::-1]), atol=1e-7)


def test_values_at_the_users_own_points(command, tmp_path):
    (tmp_path / "mine.csv").write_text("Probes\nY;X\n0;0\n1,5;9\n0;0\n")
    assert command("export", "flow", "-o", tmp_path / "out.csv", "--points", tmp_path / "mine.csv")[0] == 0
    table = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
    assert (table["x"].tolist(), table["covered"].tolist()) == ([0, 9, 0], [1, 0, 1])
    assert (table["u"][0], table["v"][0]) == pytest.approx((0.5, 1), abs=1e-4)
    status, _, errors = command("export", "flow", "-o", tmp_path / "mine.csv", "--points", tmp_path / "mine.csv")
    assert (status, "is an input" in errors) == (2, True)


def test_a_name_stays_text_in_a_spreadsheet(tmp_path):
    field = sv.fit(LATTICE, {'=SUM(1,"2")': LATTICE[:, 0]}, steps=2)
    with sv.export(field, tmp_path / "out.csv", resolution=4).open() as stream:
        assert next(csv.reader(stream)) == ["x", "y", '\'=SUM(1,"2")']


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("out.flo", {"resolution": 8}, "one 2D vector field"),
        ("out.npy", {"resolution": 100_000}, "largest that would"),
        ("out.ply", {"resolution": 100_000, "solid": True}, "largest that would"),
        ("out.zarr", {"resolution": 100_000}, "does not fit on the disk"),
        ("out.vti", {"solid": True}, "only a mesh"),
        ("out.csv", {"channels": ["colour"]}, "no channel"),
    ],
)
def test_an_export_that_cannot_be_made_leaves_nothing(tmp_path, name, options, cause):
    with pytest.raises(sv.InputError, match=cause):
        sv.export(demo("bunny"), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
