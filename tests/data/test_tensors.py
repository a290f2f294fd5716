"""Diffusion tensors from NIfTI, and stress from VTK."""

import gzip

import nibabel
import numpy as np
import pytest
import pyvista
from hypothesis import given
from hypothesis import strategies as st

import sinr_viewer as sv
from tests.strategies import rotations

TENSOR = 1e-3 * np.array([[1.5, 0.4, -0.2], [0.4, 0.7, 0.1], [-0.2, 0.1, 0.4]])
PICKS = {"fsl": [0, 1, 2, 4, 5, 8], "ants": [0, 1, 4, 2, 5, 8], "mrtrix": [0, 4, 8, 1, 2, 5]}


def write(path, layout, axes=None):
    """A scan whose voxels all hold TENSOR in the world."""
    axes = np.eye(3) if axes is None else axes
    frame = np.eye(3) if layout == "mrtrix" else axes * [-1 if layout == "fsl" and np.linalg.det(axes) > 0 else 1, 1, 1]
    array = np.tile((frame.T @ TENSOR @ frame).ravel()[PICKS[layout]], (4, 5, 3, *[1] * (1 + (layout == "ants"))))
    image = nibabel.Nifti1Image(array, sv.Transform(axes * [2, 2, 3], [10, -20, 5]).homogeneous())
    if layout == "ants":
        image.header.set_intent("symmetric matrix", (3,))
    nibabel.save(image, path)
    return path


@given(turn=rotations(3), hand=st.sampled_from([1, -1]), layout=st.sampled_from(list(PICKS)))
def test_tensors_reach_the_worlds_axes_from_any_slices(turn, hand, layout, tmp_path):
    axes = turn.matrix * [hand, 1, 1]
    data = sv.read(
        write(tmp_path / "a.nii.gz", layout, axes), types=None if layout == "ants" else f"diffusion:{layout}"
    )
    np.testing.assert_allclose(data.values, np.tile(TENSOR.ravel(), (60, 1)), atol=1e-9)
    np.testing.assert_allclose(data.points[-1], axes @ [6, 8, 6] + [10, -20, 5], atol=1e-4)


def test_fsl_reverses_the_first_axis_where_the_determinant_is_positive(tmp_path):
    stored = np.tile([2, 0.5, 0, 1, 0, 1], (3, 3, 3, 1))
    for sign in (1, -1):
        nibabel.save(nibabel.Nifti1Image(stored, np.diag([sign, 1, 1, 1.0])), tmp_path / "A.NII")
        assert sv.read(tmp_path / "A.NII").values[0, 1] == -0.5


def test_an_order_that_cannot_be_told_gets_the_choices(tmp_path):
    with pytest.raises(sv.InputError, match=r"diffusion:fsl.*diffusion:mrtrix .*100% positive"):
        sv.read(write(tmp_path / "a.nii", "mrtrix"))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:500], lambda b: b[:100], lambda b: b"not a scan" * 50, lambda b: b[:42] + b"\x2c\1" * 3 + b[48:]],
)
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_a_damaged_file_gets_one_message(damage, name, tmp_path, command):
    content = damage(write(tmp_path / "whole.nii", "fsl").read_bytes())
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    status, _, said = command("fit", tmp_path / name, "-o", tmp_path / "a.sinr")
    assert (status, said.count("\n"), name in said) == (2, 1, True)


@pytest.mark.parametrize("suffix", [".nii.gz", ".vti", ".vtk"])
def test_an_export_is_posed_with_its_tensors_turned(suffix, tmp_path, command):
    sv.fit(write(tmp_path / "a.nii", "fsl"), steps=2).save(tmp_path / "a.sinr")
    pose = ("--rotate", "10,20,70", "--mirror", "--move", "100,0,0")
    assert command("export", tmp_path / "a.sinr", "-o", tmp_path / f"b{suffix}", "--resolution", 24, *pose)[0] == 0
    back, turn = sv.read(tmp_path / f"b{suffix}"), sv.Transform.rotate_degrees(10, 20, 70).matrix * [-1, 1, 1]
    np.testing.assert_allclose(back.values.mean(axis=0), (turn @ TENSOR @ turn.T).ravel(), atol=1e-7)
    np.testing.assert_allclose(back.points.mean(axis=0), [113, -16, 8], atol=0.3)


def test_both_layouts_of_the_brain_agree_and_its_fit_is_positive_definite(data):
    fsl, ants = (sv.read(data / "tensors/dti" / name) for name in ("ortho_tensor.nii.gz", "ortho_DT.nii.gz"))
    np.testing.assert_allclose(fsl.values, ants.values, atol=1e-9)
    assert len(fsl.points) == 57_098
    field, (sizes, axes) = sv.fit(fsl, steps=120), np.linalg.eigh(fsl.values.reshape(-1, 3, 3))
    found = field(np.r_[fsl.points, fsl.points + 40], channels=["tensor", "anisotropy"])
    assert np.linalg.eigvalsh(found["tensor"].astype(np.float32))[:, 0].min() > 0
    white = np.flatnonzero((found["anisotropy"][: len(sizes)] > 0.5) & (sizes[:, 0] > 0))
    cosines = abs((np.linalg.eigh(found["tensor"][white])[1][:, :, -1] * axes[white, :, -1]).sum(axis=1))
    assert np.median(cosines) > np.cos(np.radians(8))


def test_the_notchs_unmarked_stress_is_read_in_vtks_order(data):
    path = data / "tensors/notch_stress_fixed.vtk"
    stress, read = pyvista.read(path)["Nodal Stress"], sv.read(path)
    np.testing.assert_allclose(read.values[:, :9], stress[:, [0, 3, 5, 3, 1, 4, 5, 4, 2]])
    assert "xx,yy,zz,xy,yz,xz" in read.summary()


def test_a_vtk_array_goes_by_its_components_names_or_else_is_declared():
    grid = pyvista.ImageData(dimensions=(3, 3, 3))
    grid["S"], grid["rho"] = np.tile(np.arange(6.0), (27, 1)), np.arange(27.0)
    with pytest.raises(sv.InputError, match="tensor:voigt"):
        sv.read(grid, array="S")
    both = sv.read(grid, types={"S": "tensor:voigt", "rho": "density"})
    assert (list(both.channels), both.values[1].tolist()) == (["S", "rho"], [0, 5, 4, 5, 1, 3, 4, 3, 2, 1])
    for index, name in enumerate(["S11", "S22", "S33", "S12", "S13", "S23"]):
        grid.GetPointData().GetArray("S").SetComponentName(index, name)
    assert sv.read(grid).values[0, :9].tolist() == [0, 3, 4, 3, 1, 5, 4, 5, 2]
