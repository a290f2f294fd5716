"""Fields on meshes: tangent, the same in any frames, and apart on sheets that are near."""

import subprocess
import sys

import numpy as np
import pytest
import pyvista
import torch
import trimesh
from hypothesis import given, settings

import sinr_viewer as sv
from sinr_viewer.domains.curved.nearest import NearestFaces
from tests.strategies import similarities

TYPES = {"flow": "vector", "sign": "sign-flip", "line": "line", "cross": "cross", "stress": "tensor"}


def swirl(manifold):
    """A smooth tangent field."""
    x, y, z = ((manifold.vertices - manifold.vertices.mean(axis=0)) / np.ptp(manifold.vertices, axis=0).max()).T
    free = np.c_[np.sin(4 * y) + 0.3, np.cos(3 * z + x), np.sin(5 * x)]
    return free - np.vecdot(free, manifold.normals)[:, None] * manifold.normals


def in_frames(manifold, vectors):
    """The coefficients of fields of every type, made of one vector field."""
    u = np.einsum("vij,vi->vj", manifold.frames, vectors)
    turned = {k: np.column_stack([(w := (u[:, 0] + 1j * u[:, 1]) ** k).real, w.imag]) for k in (2, 4)}
    sign = np.vecdot(manifold.normals, manifold.vertices + 0.2)
    return {"flow": u, "sign": sign, "line": turned[2], "cross": turned[4], "stress": u[:, :, None] * u[:, None]}


def torus():
    ring = trimesh.creation.torus(1, 0.4, 60, 30)
    return sv.Manifold.of_mesh(ring.vertices, ring.faces)


@pytest.fixture(scope="module")
def strip():
    manifold = sv.Manifold.moebius()
    return sv.fit(manifold, in_frames(manifold, swirl(manifold)), types=TYPES)


@pytest.mark.parametrize("make", [lambda: sv.Manifold.sphere(3), sv.Manifold.moebius, torus])
def test_random_frames_give_the_same_field_in_space(make):
    manifold, rng = make(), np.random.default_rng(0)
    other = manifold.regauged(
        np.linalg.qr(rng.normal(size=(len(manifold.vertices), 2, 2)))[0]
        * rng.choice([1, -1], (len(manifold.vertices), 1, 2))
    )
    vectors = swirl(manifold)
    one, same = (sv.fit(each, in_frames(each, vectors), types=TYPES) for each in (manifold, other))
    control, points = sv.fit(other, in_frames(manifold, vectors), types=TYPES), one.random_points(300)
    for name, values in one(points).items():
        assert np.abs(same(points)[name] - values).max() < 1e-5 * np.abs(values).max()
        assert np.abs(control(points)[name] - values).max() > 0.1 * np.abs(values).max()
        assert one.about.fit.withheld[name]["relative_rms"] < 0.15
    found = one(manifold.vertices)
    np.testing.assert_allclose(found["flow"], vectors, atol=0.01)
    assert np.abs(np.vecdot(found["flow"], manifold.normals)).max() < 1e-9
    np.testing.assert_allclose(
        np.einsum("vij,vi,vj->v", found["line"], vectors, vectors), np.vecdot(vectors, vectors) ** 2, atol=0.05
    )


@settings(max_examples=10)
@given(g=similarities(3))
def test_the_strip_moves_with_its_fields(strip, g):
    assert max(sv.equivariance_error(strip, g).values()) < 1e-5


def test_a_saved_field_is_the_same_and_loads_without_scipy(strip, tmp_path):
    strip.save(tmp_path / "strip.sinr")
    points = strip.random_points(100)
    np.testing.assert_equal(sv.load(tmp_path / "strip.sinr")(points), strip(points))
    code = "import sys; sys.modules['scipy'] = None; import sinr_viewer as sv\n"
    code += "for name in ('wind', 'moebius'): sv.load(name)([[1, 0, 0]], channels=['velocity', 'vorticity'])"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(("name", "total"), [("spot_quadrangulated.obj", 2), ("fixed_top.ply", -12)])
@pytest.mark.parametrize("kind", ["tangent", "line", "cross"])
def test_the_indices_sum_to_the_euler_characteristic(data, name, total, kind):
    mesh = sv.read(data / "meshes" / name).surface
    manifold = sv.Manifold.of_mesh(mesh.vertices, mesh.faces)
    assert sv.critical_points(sv.fit(manifold, swirl(manifold), types=kind))["index"].sum() == total


def test_sheets_that_nearly_touch_do_not_mix():
    ball = trimesh.creation.icosphere(3)
    vertices, faces = np.r_[ball.vertices, 1.001 * ball.vertices], np.r_[ball.faces, ball.faces + len(ball.vertices)]
    values = np.repeat([1.0, -1], len(ball.vertices)) + 0.1 * vertices[:, 0]
    field, centres = sv.fit(vertices, values, faces=faces, smoothing=2), vertices[faces].mean(axis=1)
    np.testing.assert_allclose(field(centres)["value"], values[faces].mean(axis=1), atol=0.02)


def test_a_vector_keeps_its_normal_part_unless_it_is_declared_tangent():
    manifold = torus()
    vectors = swirl(manifold) + 0.2 * manifold.normals
    kept, cut = (sv.read(manifold.vertices, vectors, faces=manifold.faces, types=t) for t in (None, "tangent"))
    np.testing.assert_allclose(sv.fit(kept)(manifold.vertices)["velocity"], vectors, atol=0.005)
    np.testing.assert_allclose(sv.fit(cut)(manifold.vertices)["velocity"], swirl(manifold), atol=0.005)
    assert "keeps its normal part" in kept.summary()
    assert "is left out" in cut.summary()


def test_noise_is_smoothed_gaps_stay_gaps_and_time_is_kept():
    sphere, rng = sv.Manifold.sphere(4), np.random.default_rng(0)
    truth = np.array([swirl(sphere), -2 * swirl(sphere)])
    noisy = truth + 0.1 * (sphere.frames @ rng.normal(size=(2, len(sphere.vertices), 2, 1)))[..., 0]
    noisy[1, top := sphere.vertices[:, 2] > 0.8] = np.nan
    field = sv.fit(sphere, noisy, times=[1, 4], nature="measured")
    assert field.covers(sphere.vertices, 1).all()
    assert (field.covers(sphere.vertices, 4) == ~top).all()
    assert np.sqrt(np.square(field(sphere.vertices, 1)["velocity"] - truth[0]).mean()) < 0.03
    assert np.abs(field(sphere.vertices[~top], 2)["velocity"]).mean() < 0.03


def test_gradients_run_along_the_surface():
    sphere = sv.Manifold.sphere(4)
    field = sv.fit(sphere, sphere.vertices[:, 2] ** 2)
    points = field.random_points(100)
    expected = 2 * points[:, 2:] * ([0, 0, 1] - points[:, 2:] * points)
    np.testing.assert_allclose(field(points, channels=["gradient"])["gradient"], expected, atol=0.03)
    field(tensor := torch.tensor(points, requires_grad=True))["value"].sum().backward()
    np.testing.assert_allclose(tensor.grad, expected, atol=0.03)


def test_streamlines_stay_on_the_surface_and_close():
    sphere = sv.Manifold.sphere(3)
    field = sv.fit(sphere, np.cross([0, 0, 1], sphere.vertices))
    (line,) = sv.streamlines(field, [[0.8, 0, 0.6]], 2 * np.pi * 0.797)
    assert field.covers(line).all()
    assert np.linalg.norm(line[-1] - line[0]) < 0.03


@pytest.mark.parametrize("on_cells", [False, True])
def test_a_vtk_surface_keeps_its_arrays_on_it_and_is_written_back(on_cells, tmp_path):
    wall = pyvista.ParametricTorus(u_res=60, v_res=40, clean=False)
    places = (wall.cell_centers() if on_cells else wall).points.astype(float)
    (wall.cell_data if on_cells else wall.point_data)["wss"] = np.cross([0, 0, 1], places).round(4)
    wall.save(tmp_path / "wall.vtp")
    field = sv.fit(tmp_path / "wall.vtp")
    assert field.covers([[1.5, 0, 0], [1, 0, 0], [0, 0, 0]]).tolist() == [True, False, False]
    back = pyvista.read(sv.export(sv.Transform.translate([0, 0, 5]) @ field, tmp_path / "back.vtp"))
    np.testing.assert_allclose(back["velocity"], np.cross([0, 0, 1], back.points), atol=0.06)
    assert abs(back.center[2] - 5) < 0.01
    assert sv.read(tmp_path / "wall.vtp", flat=True).about.surface is None


def test_the_nearest_place_is_trimeshs():
    ring, points = trimesh.creation.annulus(0.5, 1, 0.4), np.random.default_rng(0).normal(size=(300, 3))
    faces, shares, distances = NearestFaces(np.array(ring.triangles))(points, np.inf)
    np.testing.assert_allclose(distances, trimesh.proximity.closest_point_naive(ring, points)[1], atol=1e-8)
    found = np.einsum("nk,nkd->nd", shares, ring.triangles[faces])
    np.testing.assert_allclose(np.linalg.norm(found - points, axis=1), distances, atol=1e-8)


@pytest.mark.parametrize("demo", ["wind", "moebius"])
def test_every_view_draws_and_is_kept_in_a_scene(demo, tmp_path):
    item = sv.open_item(demo).posed(rotate=(20, 0, 10), mirror=True).with_view("probes", line=[[1, 0, 0], [0, 1, 0]])
    for view in (view for view in item.views if view.name != "map"):
        item = item.with_view(view.name, shown=True, **{"density": 8} if view.name == "streamlines" else {})
    for each in [item, *[item.with_view("map", shown=True) for view in item.views if view.name == "map"]]:
        sv.save_scene(sv.Scene([each]), tmp_path / "a.scene.json")
        scene = sv.open_scene(tmp_path / "a.scene.json")
        assert scene.item.views == each.views
        sight = scene.sight((200, 150))
        empty = {part.view.name for part in scene.parts(sight) if not part.draw(sight)}
        assert empty <= {"gaps", *["critical points"] * (demo == "moebius")}


def test_a_fit_is_set_beside_its_data_and_its_error(tmp_path):
    item = sv.compared(sv.open_item("moebius"), "side by side")
    scene = sv.Scene([item])
    drawn = {part.name: part.draw(scene.sight((300, 100))) for part in scene.parts(scene.sight((300, 100)))}
    np.testing.assert_allclose(drawn["data surface"].values, drawn["fit surface"].values, atol=1e-3)
    assert 0 < np.abs(drawn["error surface"].values).max() < 1e-3
