"""Every field type: its law, and that it is fitted, saved, steered and drawn."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import sinr_viewer as sv
from sinr_viewer.geometry.groups import FAMILIES
from sinr_viewer.geometry.type_names import TYPES, type_named
from sinr_viewer.scene.handles import grip
from tests.fields import demo, points_in_support
from tests.strategies import rotations, similarities, transforms

NAMES = [*TYPES, "tensor(1,1)", "tensor(0,2)", "tensor(2,1)", "irrep(3)"]
CASES = [(name, dim) for dim in (2, 3) for name in NAMES if dim == 2 or name not in ("line", "cross", "irrep(3)")]


def group_of(kind):
    return transforms(kind.dim) if kind.shears else similarities(kind.dim)


def truth(name, points):
    kind = type_named(name, points.shape[1])
    values = np.sin(points @ np.random.default_rng(0).normal(size=(kind.dim, kind.size)) + 1).reshape(-1, *kind.shape)
    values = values @ values.mT + 0.1 * np.eye(kind.dim) if kind.symmetric else values
    return kind.apply(np.eye(kind.dim), values)


@cache
def everything(dim):
    """One field with a channel of every type."""
    points, names = np.random.default_rng(0).uniform(-1, 1, (1500, dim)), [name for name, d in CASES if d == dim]
    return sv.fit(points, {name: truth(name, points) for name in names}, types={n: n for n in names}, recipe="sines")


@pytest.mark.parametrize(("name", "dim"), CASES)
@given(data=st.data())
def test_each_type_is_a_representation_and_its_field_is_equivariant(name, dim, data):
    kind, field = type_named(name, dim), everything(dim)
    g, h = data.draw(group_of(kind)), data.draw(group_of(kind))
    product = kind.rho((g @ h).matrix)
    assert np.abs(kind.rho(g.matrix) @ kind.rho(h.matrix) - product).max() <= 1e-9 * np.abs(product).max()
    points = points_in_support(field, 20)
    expected = kind.apply(g.matrix, field(points, channels=name)[name])
    assert np.abs((g @ field)(g @ points, channels=name)[name] - expected).max() <= 1e-5 * np.abs(expected).max()


@pytest.mark.parametrize("dim", [2, 3])
def test_all_types_at_once_are_fitted_saved_and_exported(dim, tmp_path):
    everything(dim).save(tmp_path / "all.sinr")
    field, points = sv.load(tmp_path / "all.sinr"), np.random.default_rng(1).uniform(-0.8, 0.8, (200, dim))
    assert field.channels == everything(dim).channels
    for name, values in field(points).items():
        assert np.abs(values - truth(name, points)).mean() < 0.02, name
    for suffix in (".csv", ".vti"):
        assert sv.export(field, tmp_path / f"all{suffix}", resolution=4).stat().st_size > 1000


@pytest.mark.parametrize(("name", "dim"), CASES)
def test_each_type_is_drawn(name, dim, tmp_path):
    points = np.random.default_rng(0).uniform(-1, 1, (250, dim))
    item = sv.Item.of(sv.fit(points, truth(name, points), types=name, steps=1)).with_view("z", shown=False)
    sight = sv.Scene([item]).home((80, 80))
    assert any(part.draw(sight) for part in item.parts(sight))
    if dim == 2:
        assert (
            np.asarray(Image.open(sv.render(item, tmp_path / "a.png", size=(200, 200))))[40:140] < 240
        ).mean() > 0.01


@given(turn=rotations(3), sign=st.sampled_from([1, -1]))
def test_under_o3_the_types_agree_with_e3nn(turn, sign):
    from e3nn import io, o3

    matrix = sign * turn.matrix
    for name, irrep in (("vector", "1o"), ("pseudo-vector", "1e"), ("pseudo-scalar", "0o")):
        theirs = o3.Irreps(irrep).D_from_matrix(torch.from_numpy(matrix))
        np.testing.assert_allclose(type_named(name, 3).rho(matrix), theirs, atol=2e-5)
    for name, formula in (("tensor", "ij=ji"), ("tensor(2,0)", "ij"), ("tensor(1,1)", "ij")):
        space, values = io.CartesianTensor(formula), truth(name, np.eye(3))
        products = _products(formula)
        moved = (
            space.from_cartesian(torch.tensor(values).float(), products)
            @ space.D_from_matrix(torch.tensor(matrix)).float().T
        )
        np.testing.assert_allclose(
            type_named(name, 3).apply(matrix, values), space.to_cartesian(moved, products), atol=1e-4
        )


@cache
def _products(formula):
    from e3nn import io

    return io.CartesianTensor(formula).reduced_tensor_products()


def test_a_line_field_turns_twice_as_fast_and_a_wedge_follows_its_vectors():
    turn, matrix = sv.Transform.rotate_degrees(45).matrix, np.random.default_rng(0).normal(size=(3, 3))
    np.testing.assert_allclose(type_named("line", 2).apply(turn, np.array([[1.0, 0]])), [[0, 1]], atol=1e-12)

    def wedge(a, b):
        return np.r_[1, a, np.cross(a, b)[::-1] * [1, -1, 1], 0][None]

    a, b = np.array([1.0, 2, 3]), np.array([0.0, -1, 2])
    np.testing.assert_allclose(type_named("multivector", 3).apply(matrix, wedge(a, b)), wedge(matrix @ a, matrix @ b))


@pytest.mark.parametrize(
    ("values", "types", "cause"),
    [
        (np.ones((50, 6)), None, "tensor:vtk .*tensor:voigt"),
        (np.ones((50, 8)), None, "multivector"),
        (np.arange(450.0).reshape(50, 3, 3), None, r"tensor\(1,1\)"),
        (np.arange(450.0).reshape(50, 3, 3), "tensor", "not symmetric"),
        (np.ones((50, 6)), "tensor", "tensor:fsl"),
        (np.ones((50, 3)), "density", "vector; covector; pseudo-vector"),
        (np.ones((50, 2)), "line", "in 2D only"),
        (np.ones(50), "spinor", "The types are"),
        ({"a": np.ones(50), "b": np.ones(50)}, "density", "needs a name"),
    ],
)
def test_a_type_that_cannot_be_told_gets_a_message_with_the_choices(values, types, cause):
    with pytest.raises(sv.InputError, match=cause):
        sv.read(np.random.default_rng(0).random((50, 3)), values, types=types)


def test_a_tables_columns_are_declared_on_the_command_line(tmp_path, command):
    x, y = np.indices((8, 8)).reshape(2, -1)
    np.savetxt(
        tmp_path / "a.csv", np.c_[x, y, 0 * x + 1, 0 * x + 2, 0 * x + 3], delimiter=",", header="x,y,sxx,syy,sxy"
    )
    arguments = ("--array", "sxx,syy,sxy", "--type", "stress=Tensor:xx,yy,xy", "--steps", 2)
    assert command("fit", tmp_path / "a.csv", "-o", tmp_path / "a.sinr", *arguments)[0] == 0
    np.testing.assert_allclose(sv.load(tmp_path / "a.sinr")([[3, 3]])["stress"], [[[1, 3], [3, 2]]], atol=1e-6)


@pytest.mark.parametrize("name", ["flow", "dimetrodon", "bunny"])
@given(data=st.data())
def test_any_affine_map_is_a_pose(name, data):
    g = data.draw(transforms(demo(name).dim))
    np.testing.assert_allclose(
        sv.Pose.of(g, demo(name)).transform(demo(name)).homogeneous(), g.homogeneous(), atol=1e-6
    )


def test_the_order_is_mirror_scale_stretch_shear_rotate():
    pose = sv.Pose(mirror=True, scale=2, stretch=(1, 3), shear=0.5, rotate=90)
    assert pose.transform(demo("flow")).matrix.tolist() == [[0, -6], [-2, 3]]


@pytest.mark.parametrize(
    "arguments", [("--stretch", "0,1"), ("--stretch", "1e9"), ("--shear", "nan"), ("--shear", "1,2")]
)
def test_a_singular_or_odd_distortion_is_refused(arguments, command):
    status, _, said = command("check", "flow", *arguments)
    assert (status, said.count("\n")) == (2, 1)


def test_a_type_of_o2_is_not_sheared():
    with pytest.raises(sv.InputError, match="only for rotations and mirrors"):
        sv.Item.of(everything(2)).posed(shear=0.3)


@pytest.mark.parametrize("family", FAMILIES)
@given(g=transforms(2), h=transforms(2))
def test_a_groups_poses_are_closed_under_products(family, g, h):
    item, group = sv.Item.of(demo("flow")), sv.Group(family, 5, scales=False)
    g, h = (item.posed(each).within(group).pose for each in (g, h))

    def holds(pose):
        return np.allclose(item.posed(pose).within(group).pose.matrix, pose.matrix, atol=1e-7 * pose.mean_scale)

    assert holds(g @ h)
    assert holds(sv.Transform.rotate_degrees(30)) == (family in FAMILIES[3:])


def test_in_the_affine_group_a_tip_moves_its_vector_alone():
    item = sv.open_item("flow").within(sv.Group("affine"))
    tip = item.view("z").vectors(item.field, item.display)[0]
    frame = grip(item, sv.Scene([item]).home((600, 600)), tip)(tip + tip[::-1]).steered.latent.frame
    np.testing.assert_allclose(frame.T, [[1, 1], [0.5, 0]], atol=1e-12)


def test_under_shear_normals_stay_upright_and_vectors_do_not():
    item = sv.open_item("bunny").posed(shear=(1, 0, 0)).with_view("normals", show="normals and vectors")
    sight = sv.Scene([item]).home((80, 80))
    arrows, mesh = item.parts(sight)[1].draw(sight), sv.surface(item.steered, 128)
    centres, (a, b, c) = mesh.vertices[mesh.faces].mean(axis=1), mesh.vertices[mesh.faces.T]
    upright = np.cross(b - a, c - a)[[np.linalg.norm(centres - tail, axis=1).argmin() for tail in arrows.tails[:60]]]
    for vectors, holds in zip(np.split(arrows.vectors, 2), (True, False), strict=True):
        cosines = (vectors[:60] * upright).sum(axis=1) / np.linalg.norm([vectors[:60], upright], axis=2).prod(axis=0)
        assert (np.median(cosines) > 0.97) == holds
