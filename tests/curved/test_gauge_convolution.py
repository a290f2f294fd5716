"""Convolutions on surfaces ignore the frames, and follow the isometries that keep their structure."""

from functools import cache

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

import sinr_viewer as sv
from sinr_viewer import steerable as st
from sinr_viewer.domains.curved.neighbours import Neighbours
from sinr_viewer.lab.curved import trial
from sinr_viewer.lab.curved.structures import KEPT, STRUCTURES

HIDDEN = {
    "O(2)": "2 trivial + sign-flip + irrep(1) + irrep(2)",
    "SO(2)": "2 trivial + irrep(1) + irrep(2)",
    "D_4": "regular + irrep(2)",
    "C_8": "regular + irrep(1)",
    "mirror": "2 regular + sign-flip",
    "trivial": "4 trivial",
}
sphere, strip = cache(sv.Manifold.sphere), cache(lambda: sv.Manifold.moebius(40, 7))


def network(group, size=3, *, pools=True):
    torch.manual_seed(0)
    ends, hidden = st.Fields.of(group, "trivial + vector"), st.Fields.of(group, HIDDEN[group])
    gated, pool = st.Gated(hidden), [st.SpatialPool(hidden)] * pools
    inner = st.Residual(st.Sequential(st.BatchNorm(hidden), st.NormReLU(hidden), st.GaugeConv(hidden, hidden, 1)))
    return st.Sequential(st.GaugeConv(ends, gated.takes, size), gated, inner, *pool, st.GaugeConv(hidden, ends, size))


def in_space(net, manifold, scalars, vectors):
    """What it gives, as (V, 4): a scalar and a vector."""
    given = np.c_[scalars, np.einsum("vij,vi->vj", manifold.frames, vectors)]
    found = net(torch.tensor(given.T[None], dtype=torch.float32), manifold)[0].detach().numpy().T
    return np.c_[found[:, 0], np.einsum("vij,vj->vi", net.after(manifold).frames, found[:, 1:])]


def gap(one, other):
    return np.abs(one - other).max() / np.abs(other).max()


def waves(points):
    return np.sin(2 * points[:, 0] + points[:, 1]), np.cos(2 * points[:, [1, 2, 0]] + 0.3)


@pytest.mark.parametrize("group", HIDDEN)
@pytest.mark.parametrize("surface", ["sphere", "strip", "spot"])
def test_other_frames_of_the_group_give_the_same_output_in_space(group, surface, data):
    mesh = surface == "spot" and sv.read(data / "meshes/spot_quadrangulated.obj").surface
    manifold = sv.Manifold.of_mesh(mesh.vertices, mesh.faces) if mesh else sphere(2) if surface == "sphere" else strip()
    net, rng, count = network(group, 5 if group == "O(2)" else 3), np.random.default_rng(0), len(manifold.vertices)
    given, elements = (rng.normal(size=count), rng.normal(size=(count, 3))), net.takes.group.elements(30)
    expected = in_space(net, manifold, *given)
    assert gap(in_space(net, manifold.regauged(rng.choice(elements, count)), *given), expected) < 1e-5
    if group != "O(2)":
        others = manifold.regauged(rng.choice(st.PlaneGroup.of("O(2)").elements(30), count))
        assert gap(in_space(net, others, *given), expected) > 0.05


def after_moving(net, manifold, matrix):
    scalars, vectors = waves(manifold.vertices @ matrix)
    return in_space(net, manifold, scalars, vectors @ matrix.T)


def test_the_spheres_own_symmetries_are_followed():
    net, manifold = network("O(2)"), sphere(3)
    rest, coarse = after_moving(net, manifold, np.eye(3)), manifold.coarser().vertices
    for matrix in (np.eye(3)[[1, 2, 0]], np.diag([-1.0, 1, 1])):
        there = rest[KDTree(coarse).query(coarse @ matrix)[1]]
        assert gap(after_moving(net, manifold, matrix), np.c_[there[:, 0], there[:, 1:] @ matrix.T]) < 1e-5


def test_other_turns_are_followed_better_on_a_finer_sphere():
    errors, turn, net = [], sv.Transform.rotate_degrees(20, 35, 50).matrix, network("O(2)", pools=False).eval()
    for manifold in map(sphere, (2, 4)):
        rest = sv.fit(manifold, after_moving(net, manifold, np.eye(3))[:, 0])(manifold.vertices @ turn)["value"]
        errors.append(np.linalg.norm(after_moving(net, manifold, turn)[:, 0] - rest) / np.linalg.norm(rest))
    assert errors[1] < min(errors[0] / 5, 0.01)


def test_on_the_sphere_the_log_map_and_the_transport_are_exact():
    near = Neighbours.of(manifold := sphere(2), 2)
    for pair in range(1, len(near.centres), 97):
        here, there = manifold.vertices[[near.centres[pair], near.others[pair]]]
        ahead = manifold.frames[near.centres[pair]] @ near.logs[pair]
        length = np.linalg.norm(ahead)
        np.testing.assert_allclose(np.cos(length) * here + np.sinc(length / np.pi) * ahead, there, atol=1e-7)
        np.testing.assert_allclose(near.transports[pair], manifold.transition([there, here]), atol=1e-5)


def test_on_a_flat_mesh_it_is_the_planar_convolution():
    x, y = np.meshgrid(*[np.arange(25.0)] * 2)
    x, y = x + y / 2, y * 3**0.5 / 2
    faces = sv.read(
        np.c_[x.ravel(), y.ravel(), 0 * x.ravel()],
        faces=np.add.outer(np.arange(625).reshape(25, 25)[:-1, :-1].ravel(), [[0, 1, 25], [1, 26, 25]]).reshape(-1, 3),
    ).surface
    flat = sv.Manifold.of_mesh(faces.vertices, faces.faces)
    flat = flat.regauged(flat.frames.mT[..., :2])
    grey, arrows = st.Fields.of("SO(2)", "trivial"), st.Fields.of("SO(2)", "trivial + vector")
    plane, surface = st.Conv(grey, arrows, 5), st.GaugeConv(grey, arrows, 5)
    surface.load_state_dict(plane.state_dict())
    middle = np.linalg.norm(flat.vertices - flat.vertices.mean(axis=0), axis=1).argmin()

    def picture(x, y):
        return torch.tensor(np.sin(0.3 * x + 0.2 * y + 1), dtype=torch.float32)[None, None]

    expected = plane(picture(*np.meshgrid(*[np.arange(-4, 5)] * 2)))[0, :, 4, 4].detach().numpy()
    assert (
        gap(
            surface(picture(*(flat.vertices - flat.vertices[middle]).T[:2]), flat)[0, :, middle].detach().numpy(),
            expected,
        )
        < 0.05
    )


def test_gradients_pass_and_wrong_input_is_named():
    net, manifold = network("D_4").double().eval(), sphere(1)
    features = torch.randn(1, 3, 42, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: net(x, manifold), features, fast_mode=True)
    with pytest.raises(sv.InputError, match="42 vertices, and this one has 162"):
        net(features, sphere(2))
    with pytest.raises(sv.InputError, match="GroupPool first"):
        st.GlobalPool(net.takes)(features, manifold)


@pytest.mark.parametrize("name", STRUCTURES)
def test_the_labs_convolution_follows_just_the_isometries_that_keep_its_structure(name):
    on, turn = STRUCTURES[name], sv.Transform.rotate_degrees
    for g in (turn(0, 0, 120), sv.Transform.scale([-1, 1, 1]), turn(30, 0, 0)):
        if (misfit := on.misfit(g)) < np.inf:
            error = trial.changes(name, on.group, on.manifold, g)[0]
            assert error < 0.05 if misfit < KEPT else error > 0.3
    item = sv.lab_convolution(name).with_view("features", turn=90 * (not on.group.turns), mirror=0.5 * on.group.mirrors)
    changed = [
        trial.changes(name, group, item.view("features").manifold, turn(0, 0, 0))[1] for group in (on.group, trial.FREE)
    ]
    assert changed[0] < 1e-5
    assert changed[1] > 0.05 or on.group == trial.FREE
    assert all(part.draw(sight) for sight in [sv.Scene([item]).home((99, 99))] for part in item.parts(sight))
