"""The velocity is 0 on walls, for any weights and in any pose, and the flow is the better for it."""

import numpy as np
import pytest
import torch
import trimesh

import sinr_viewer as sv

ANGLES = np.random.default_rng(0).random(3000) * 2 * np.pi
RING = 0.5 * np.c_[np.cos(ANGLES), np.sin(ANGLES)]


def rms(values):
    return np.sqrt(np.square(values).sum(axis=1).mean())


def along(line):
    shares = np.random.default_rng(0).random((400, 1, 1))
    return (np.array(line)[:-1] + shares * np.diff(line, axis=0)).reshape(-1, 2)


@pytest.mark.parametrize("incompressible", [False, True])
def test_the_cylinder_from_two_per_cent_of_its_points(data, incompressible, tmp_path):
    pod = np.load(data / "simulations/cylinder_Re100_pod.npz")
    x, u = pod["points"], pod["mean"] + np.einsum("m,mpc->pc", pod["a"][100], pod["modes"])
    seen, radii = np.random.default_rng(5).random(len(x)) < 0.02, np.linalg.norm(x, axis=1)
    free, walled = (
        sv.fit(x[seen], u[seen], incompressible=incompressible, walls=walls)
        for walls in (None, lambda p: np.linalg.norm(p, axis=1) < 0.5)
    )
    near = ~seen & (radii > 0.501) & (radii < 0.75)
    assert rms(walled(x[near])["velocity"] - u[near]) < 0.7 * rms(free(x[near])["velocity"] - u[near])
    assert walled.covers([[0, 0], [0.4, 0.1], [0.5, 0], [0.6, 0]]).tolist() == [False, False, True, True]
    module, g = walled.module(), sv.Transform([[1, 2], [0.5, -1]], [3, 4])
    for weight in module.parameters():
        weight.data += torch.randn_like(weight) * weight.requires_grad
    module.save(tmp_path / "any.sinr")
    for field in (walled, sv.load(tmp_path / "any.sinr")):
        assert not (g @ field)(g @ RING)["velocity"].any()
        found = field(1.2 * RING, channels=["divergence", "vorticity"])
        assert (np.abs(found["divergence"]).max() < 1e-3 * np.abs(found["vorticity"]).max()) == incompressible


def test_a_changing_flux_passes_between_two_walls_with_the_right_shear():
    rng, walls = np.random.default_rng(0), [[[-1, 0], [5, 0]], [[-1, 1], [5, 1]]]
    x = np.tile(rng.random((600, 2)) * [4, 1], (3, 1))
    t = np.repeat([0.0, 1, 2], 600)
    field = sv.fit(x, np.c_[(1 + t) * 4 * x[:, 1] * (1 - x[:, 1]), 0 * t], times=t, walls=walls, incompressible=True)
    np.testing.assert_allclose(field([[2, 0.5], [2, 0.1]], 1.5)["velocity"], [[2.5, 0], [0.9, 0]], atol=0.03)
    np.testing.assert_allclose(field([[2, 0.02]], 0, channels=["vorticity"])["vorticity"], -3.84, rtol=0.1)
    assert not field(np.r_[along([[0, 0], [4, 0]]), along([[0, 1], [4, 1]])], 0.7)["velocity"].any()


def test_corners_and_thin_plates_are_held_other_channels_are_not_and_what_is_lost_is_said(tmp_path, command):
    x = np.random.default_rng(0).random((4000, 2)) * 4
    wedge, plate = [[1, 1], [2, 1.1], [1, 1.6], [1, 1]], [[2.5, 2.5], [3.3, 3.1]]
    field = sv.fit(x, {"p": 1 + x[:, 0], "velocity": 1 + 0 * x}, walls=[wedge, plate])
    found = field(on := np.r_[along(wedge), along(plate), wedge, plate])
    assert not found["velocity"].any()
    np.testing.assert_allclose(found["p"], 1 + on[:, 0], atol=0.05)
    assert field.covers([[1.2, 1.2], [2.9, 2.85], [2.9, 2.75]]).tolist() == [False, True, True]
    assert any("lie in the solid" in line for line in field.about.fit.warnings)
    picture = sv.Item.of(field).view("walls").draw(field, None, sv.Sight([2, 2], 4, (99, 99)))
    rows, columns = ((picture.box.inverse() @ [[1.2, 1.2], [2, 2]]) * picture.pixels.shape[1::-1]).astype(int).T[::-1]
    assert picture.pixels[rows, columns, 3].tolist() == [255, 0]
    np.savetxt(tmp_path / "flow.csv", np.c_[x, x], header="x,y,u,v", delimiter=",", comments="")
    (tmp_path / "wedge.csv").write_text("X;Y\n1;1\n2;1,1\n1;1,6\n1;1\n")
    assert command("fit", tmp_path / "flow.csv", "--walls", tmp_path / "wedge.csv", "-o", tmp_path / "f.sinr")[0] == 0
    assert not sv.load(tmp_path / "f.sinr")(along(wedge))["velocity"].any()
    for walls, cause in (
        ([[90, 90], [91, 90]], "outside the data"),
        (lambda p: 1 + p[:, 0], "negative"),
        (True, "no w"),
    ):
        with pytest.raises(sv.InputError, match=cause):
            sv.fit(x, x, walls=walls)


def test_a_simulations_still_patches_are_walls_and_its_lid_is_not(data):
    cavity = sv.fit(data / "simulations/cavity/case.foam", walls=True)
    assert not cavity(along([[0, 0.1], [0, 0], [0.1, 0], [0.1, 0.1]]), 2.5)["velocity"].any()
    assert cavity([[0.05, 0.099]], 2.5)["velocity"][0, 0] > 0.7


def test_a_mesh_is_a_wall_in_3d_and_a_pipe_cannot_be_incompressible_too():
    x, ball = np.random.default_rng(0).random((6000, 3)) * 2 - 1, trimesh.creation.icosphere(2, 0.4)
    field = sv.fit(x, (np.linalg.norm(x, axis=1, keepdims=True) - 0.4).clip(min=0) * [1, 0, 0], walls=ball)
    assert not field(trimesh.sample.sample_surface(ball, 5000, seed=0)[0])["velocity"].any()
    np.testing.assert_allclose(field([[0, 0.5, 0]])["velocity"], [[0.1, 0, 0]], atol=0.015)
    assert field.covers([[0, 0, 0], [0.5, 0, 0]]).tolist() == [False, True]
    assert len(sv.Item.of(field).view("walls").draw(field, None, sv.Sight([0, 0, 0], 4, (99, 99))).faces) > 100
    pipe = trimesh.creation.cylinder(0.8, 3)
    with pytest.raises(sv.InputError, match="tube"):
        sv.fit(x, x, walls=(pipe.vertices, pipe.faces[np.abs(pipe.face_normals[:, 2]) < 0.5]), incompressible=True)
