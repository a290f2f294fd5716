"""NIfTI volumes of scalars, vectors and diffusion tensors, in world millimetres and along the world's axes."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from scipy import linalg, ndimage

from sinr_viewer.data.dataset import Samples
from sinr_viewer.data.declaring import ORDERS, Declaration, Untold, entries_of
from sinr_viewer.data.guards import decoding, require_at_most, truncated
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType, Transform
from sinr_viewer.model import About, Channel, Mask

_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}
_SYMMETRIC_MATRIX = 1005  # An intent code.
_MOST_DEFLATED = 1040  # The best that gzip can do.
_MOST_BETWEEN = 600_000


def read_nifti(path: Path, declaration: Declaration | None) -> Samples:
    """Voxels that are 0 in every component are outside the mask, unless there is only one."""
    array, placement, intent = _open(path)
    known = np.isfinite(array).all(axis=3) & (array.any(axis=3) | (array.shape[3] == 1))
    if not known.any():
        raise InputError(f"{path}: holds no valid value.")
    (crop,) = ndimage.find_objects(known.view(np.uint8))
    left_out = {"outside the mask, or not finite": int(known.size - known.sum())}
    array, known = array[crop], known[crop]
    notes: tuple[str, ...] = ()
    values, count = array[known].astype(np.float64), array.shape[3]
    channels = {"value": Channel(FieldType.scalar(3) if count == 1 else Untold(3, count=count))}
    if count == 6:
        layout = _layout(path, values, intent, declaration)
        turn = _to_world(placement, layout)
        values = FieldType.tensor(3).apply(turn, values[:, entries_of(ORDERS[layout], 6, "xyz")])
        channels = {"tensor": Channel(FieldType.tensor(3), positive=True)}
        notes = (f"The tensors were read in the layout '{layout}' ({ORDERS[layout]}), and turned to the world's axes.",)
    placement = placement @ Transform.translate([axis.start for axis in crop])
    return Samples(
        kind="diffusion tensor image" if count == 6 else "volume",
        about=About(path.name, position_unit="mm"),
        points=placement @ np.argwhere(known),
        values=values,
        channels=channels,
        # One voxel of margin puts the network's nodes on the voxels' centres. The mask has half voxels.
        box=placement @ Transform.box(np.full(3, -1.0), known.shape),
        mask=Mask(np.pad(known.repeat(2, 0).repeat(2, 1).repeat(2, 2), 1)),
        cells=tuple(side + 1 for side in known.shape),
        nature="simulated",
        between=_between(values, known, placement),
        left_out=left_out,
        notes=notes,
    )


def _open(path: Path) -> tuple[Array, Transform, int]:
    """The [i, j, k, component] array, the map from its indices to the world, and its intent."""
    import nibabel

    with decoding(path, "a NIfTI file", nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError):
        image: Any = nibabel.load(path)
        shape, header = (*image.shape, 1, 1)[: max(image.ndim, 3)], image.header
        require_at_most(path, math.prod(shape[:3]), "points")
        claimed = math.prod(shape) * header.get_data_dtype().itemsize
        if claimed > path.stat().st_size * (_MOST_DEFLATED if path.suffix.lower() == ".gz" else 1):
            raise truncated(path, f"{claimed:,} bytes of voxels")
        if math.prod(shape[3:]) > 27:
            raise InputError(
                f"{path}: has {math.prod(shape[3:])} volumes. It may be raw diffusion data: fit tensors to it first."
            )
        affine = image.affine * _MILLIMETRES.get(header.get_xyzt_units()[0], 1.0)
        array = image.get_fdata(dtype=np.result_type(header.get_data_dtype(), np.float32)).reshape(*shape[:3], -1)
    try:
        return array, Transform(affine[:3, :3], affine[:3, 3]), int(header["intent_code"])
    except InputError as error:
        raise InputError(f"{path}: its affine is singular or not finite.") from error


def _layout(path: Path, values: Array, intent: int, declaration: Declaration | None) -> str:
    """A file with no intent is FSL's only if that reading, and no other, makes its tensors positive definite."""
    layouts = ("fsl", "ants", "mrtrix")
    if (layout := str(declaration or "").lower().rpartition(":")[2].strip()) in layouts:
        return layout
    some = values[:: len(values) // 5000 + 1]
    positive = [
        (np.linalg.eigvalsh(some[:, entries_of(ORDERS[x], 6, "xyz")].reshape(-1, 3, 3))[:, 0] > 0).mean()
        for x in layouts
    ]
    if ":" not in str(declaration) and (intent == _SYMMETRIC_MATRIX or positive[0] > max(0.5, 2 * max(positive[1:]))):
        return "ants" if intent == _SYMMETRIC_MATRIX else "fsl"
    choices = "; ".join(
        f"diffusion:{x} ({ORDERS[x]}: {share:.0%} positive definite)"
        for x, share in zip(layouts, positive, strict=True)
    )
    raise InputError(
        f"{path}: the order of its six volumes cannot be told. Declare one with --type (types= in Python): {choices}."
    )


def _to_world(placement: Transform, layout: str) -> Array:
    """ANTs stores components along the voxel axes, and MRtrix along the world's.

    FSL's are along the voxel axes too, but with the first reversed where the affine's determinant is positive.
    """
    axes = linalg.polar(placement.matrix / placement.sides)[0]
    return np.eye(3) if layout == "mrtrix" else axes * [-1 if layout == "fsl" and not placement.mirrors else 1, 1, 1]


def _between(values: Array, known: Array, placement: Transform) -> tuple[Array, Array]:
    """Values that are interpolated among the known voxels, which hold the network there."""
    rng, voxels, dense = np.random.default_rng(0), np.argwhere(known), np.zeros(known.shape, np.float32)
    count = min(_MOST_BETWEEN, 12 * len(voxels))
    places = voxels[rng.integers(len(voxels), size=count)] + rng.uniform(-0.5, 0.5, (count, 3))
    columns = []
    for column in (np.ones(len(values)), *values.T):
        dense[known] = column
        columns.append(ndimage.map_coordinates(dense, places.T, order=1, mode="nearest"))
    return placement @ places, np.column_stack(columns[1:]) / columns[0][:, None]
