"""Tensors, derivatives and built-in laws: `scripts/bench tensors [brain tilted notch laws]`. It reads SINR_DATA."""

import argparse
import os
import tempfile
from pathlib import Path

import nibabel
import numpy as np
from scipy import ndimage
from table import Table

import sinr_viewer as sv

DATA = Path(os.environ.get("SINR_DATA", "."))
BRAIN = DATA / "tensors/dti/ortho_tensor.nii.gz"
FULL, FSL = [0, 1, 2, 1, 3, 4, 2, 4, 5], [0, 1, 2, 4, 5, 8]


def median_angle(found, true):
    """Between the principal directions, where the true anisotropy is from 0.5 to 0.95."""
    sizes, axes = np.linalg.eigh(true)
    anisotropy = np.sqrt(1.5 * sizes.var(axis=1) * 3 / (sizes**2).sum(axis=1))
    cosines = np.abs((axes[:, :, -1] * np.linalg.eigh(found)[1][:, :, -1]).sum(axis=1))
    return f"{np.median(np.degrees(np.arccos(cosines.clip(max=1)))[(anisotropy > 0.5) & (anisotropy < 0.95)]):.2f}°"


def brain(table):
    for path in (BRAIN, BRAIN.with_name("ortho_DT.nii.gz")):
        data = sv.read(path)
        found = sv.fit(data)(data.points)["tensor"]
        table.row(
            f"`{path.name}`: the principal direction at the voxels, median",
            median_angle(found, data.values.reshape(-1, 3, 3)),
        )
    table.row(
        "the same: fitted tensors that are positive definite", f"{(np.linalg.eigvalsh(found)[:, 0] > 0).mean():.1%}"
    )


def tilted(table):
    """A copy that is resampled on tilted slices of the other handedness, and stored as FSL would."""
    image, first = nibabel.load(BRAIN), sv.read(BRAIN)
    old, array = sv.Transform(image.affine[:3, :3], image.affine[:3, 3]), image.get_fdata()
    turn = sv.Transform.rotate_degrees(15, 8, 0)
    new = (turn @ sv.Transform.scale([-1, 1, 1])).about(first.latent.origin) @ old
    index = (old.inverse() @ new @ np.indices(array.shape[:3]).reshape(3, -1).T).T
    inside = ndimage.map_coordinates(array.any(axis=3) * 1.0, index, order=1) > 0.99
    tensors = np.stack([ndimage.map_coordinates(array[..., k], index, order=3) * inside for k in FULL], 1).reshape(
        -1, 3, 3
    )
    stored = (turn.matrix * [-1, 1, 1]).T @ (old.matrix / old.sides)
    tensors = (stored @ tensors @ stored.T).reshape(*array.shape[:3], 9)[..., FSL]
    with tempfile.TemporaryDirectory() as folder:
        nibabel.save(nibabel.Nifti1Image(tensors.astype(np.float32), new.homogeneous()), f"{folder}/tilted.nii")
        field = sv.fit(f"{folder}/tilted.nii")
    some = field.covers(first.points)
    true, back = first.values[some].reshape(-1, 3, 3), (new.inverse() @ first.points[some]).T
    linear = np.stack([ndimage.map_coordinates(tensors[..., k], back, order=1) for k in FULL], 1).reshape(-1, 3, 3)
    to_world = turn.matrix * [-1, 1, 1]
    name = "a tilted and flipped copy of it, at the first one's voxels"
    table.row(name, median_angle(field(first.points[some])["tensor"], true))
    table.row("the same, by linear interpolation", median_angle(to_world @ linear @ to_world.T, true))


def notch(table):
    data = sv.read(DATA / "tensors/notch_stress_fixed.vtk", array="tensor")
    stress = data.values.reshape(-1, 3, 3)
    deviator = stress - np.trace(stress, axis1=1, axis2=2)[:, None, None] * np.eye(3) / 3
    true = np.sqrt(1.5 * (deviator**2).sum(axis=(1, 2)))
    found = sv.fit(data)(data.points, channels=["von Mises"])["von Mises"]
    table.row(
        "`notch_stress_fixed.vtk`: von Mises stress at the nodes, RMS error",
        f"{np.linalg.norm(found - true) / np.linalg.norm(true):.2%}",
    )
    table.row("the same: the peak's error", f"{found.max() / true.max() - 1:+.2%}")


def laws(table):
    x, y, t = np.random.default_rng(0).uniform([-np.pi, -np.pi, 0], [np.pi, np.pi, 2 * np.pi], (20_000, 3)).T
    true = {
        "vorticity": -np.cos(t) * np.sin(x) - np.sin(t) * np.sin(y),
        "divergence": np.sin(t) * np.cos(x) + np.cos(t) * np.cos(y),
    }
    for name, found in sv.load("flow")(np.c_[x, y], t, channels=true).items():
        table.row(
            f"the flow demo's {name}: the largest error, over the largest value",
            f"{abs(found - true[name]).max() / abs(true[name]).max():.1e}",
        )
    data = sv.read(DATA / "piv/openpiv/PIVchallengeCaseAvelField.txt")
    field = sv.fit(data, periodic=True, incompressible=True)
    rates = field(data.points, channels=["divergence", "gradient"])
    table.row(
        "an incompressible fit of PIV: the largest divergence, over the largest derivative",
        f"{abs(rates['divergence']).max() / abs(rates['gradient']).max():.1e}",
    )
    here, there = (field(data.points + shift * field.box.sides)["velocity"] for shift in (0, 1))
    table.row(
        "the same fit, which is periodic: the largest change over a period, over the largest value",
        f"{abs(there - here).max() / abs(here).max():.1e}",
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (brain, tilted, notch, laws)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments, rows = parser.parse_args(), Table("what", "measured")
    for name in arguments.parts:
        parts[name](rows)
