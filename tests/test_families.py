"""Several shapes or flows in one network."""

import numpy as np
import pytest
import trimesh

import sinr_viewer as sv
from sinr_viewer.scene.script import script_of
from tests.fields import demo


def test_shapes_share_a_network_lie_on_their_data_and_blend_into_one_piece(tmp_path, command):
    meshes = {
        "ball.stl": trimesh.creation.icosphere(3),
        "box.ply": trimesh.creation.box([200, 100, 150]).apply_translation([900, 0, 0]),
    }
    for name, mesh in meshes.items():
        mesh.export(tmp_path / name)
    assert (
        command("fit", "--family", *(tmp_path / name for name in meshes), "-o", tmp_path / "a.sinr", "--steps", 200)[0]
        == 0
    )
    family = sv.load(tmp_path / "a.sinr")
    for name, mesh in meshes.items():
        assert family.member(name).network is family.network
        assert sv.errors_against(family.member(name), mesh)["surface"]["chamfer"] < 2e-3
    assert family(np.zeros((1, 3)))["distance"] == pytest.approx(-1, abs=0.15)
    assert (
        command("export", tmp_path / "a.sinr", "-o", tmp_path / "half.ply", "--blend", "1,1", "--resolution", 48)[0]
        == 0
    )
    half = trimesh.load_mesh(tmp_path / "half.ply")
    assert max(piece.area for piece in half.split()) > 0.99 * half.area
    assert half.extents == pytest.approx([2, 1.5, 1.75], abs=0.08)


def test_flows_blend_and_steer():
    points = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    members = [
        sv.read(points, points[:, ::-1] * [-1, 1], name="swirl"),
        sv.read(10 * points + 50, 10 * points, name="source"),
    ]
    family = sv.fit(members, family=True, steps=250)
    np.testing.assert_allclose(family.member("source")([[55, 50]])["velocity"], [[5, 0]], atol=0.2)
    np.testing.assert_allclose(family.blend([1, 3])([[0.4, 0]])["velocity"], [[0.3, 0.1]], atol=0.02)
    assert sv.check(family.blend([1, 3]))["equivariance"]["velocity"] < 1e-5
    assert set(family.about.fit.withheld) == {"swirl, velocity", "source, velocity"}


def test_a_blend_is_kept_in_a_file_a_scene_and_a_script(tmp_path):
    item = sv.open_item("family").blended([1, 0, 3])
    item.field.save(tmp_path / "a.sinr")
    sv.save_scene(sv.Scene([item]).added(item), tmp_path / "a.scene.json")
    for field in (sv.load(tmp_path / "a.sinr"), sv.open_scene(tmp_path / "a.scene.json").item.field):
        assert (field.latent.scalars.tolist(), list(field.members)) == ([0.25, 0, 0.75], ["jack", "die", "pawn"])
    assert "blended([0.25, 0.0, 0.75])" in script_of(sv.Scene([item]), (99, 99), "white")


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: demo("family").blend([1, 1]), "has 3 members"),
        (lambda: demo("family").blend([0, 0, 0]), "not all 0"),
        (lambda: demo("family").member("cat"), "jack, die, pawn"),
        (lambda: sv.fit([trimesh.creation.box()], family=True), "from 2 to 16"),
        (lambda: sv.fit([trimesh.creation.box(), np.zeros((8, 8, 2))], family=True), "cannot be in one family"),
        (lambda: sv.fit(np.zeros((8, 8, 2)), encoder=True), "only for shapes"),
    ],
)
def test_a_bad_family_gets_a_message(act, cause):
    with pytest.raises(sv.InputError, match=cause):
        act()
