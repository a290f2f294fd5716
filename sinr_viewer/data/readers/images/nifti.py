"""NIfTI volumes of scalars, vectors and diffusion tensors, in world millimetres and along the world's axes."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import linalg, ndimage

from sinr_viewer.data.contents import Contents, Options, Variable
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.declaring import ORDERS, entries_of
from sinr_viewer.data.guards import decoding, require_at_most, require_memory, truncated
from sinr_viewer.data.readers.images.rasters import labels_shape, raster_contents
from sinr_viewer.errors import ChoiceNeeded, InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, FieldType, Transform

_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}
_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}
_LABELS, _SYMMETRIC_MATRIX, _DISPLACEMENT, _VECTOR = 1002, 1005, 1006, 1007  # Intent codes.
_MOST_DEFLATED = 1040  # The best that gzip can do.
_LAYOUTS = ("fsl", "ants", "mrtrix")
_AXES = {
    "ras": "along the world's axes, as MRtrix and the intent 1006 have them",
    "lps": "along LPS, as ITK and ANTs have them",
    "fsl": "along FSL's voxel axes",
    "voxel": "along the voxel axes",
}


def read_nifti(path: Path, options: Options) -> Contents | Dataset:
    array, placement, header = _open(path)
    about, intent, count = About(path.name, position_unit="mm"), int(header["intent_code"]), array.shape[-1]
    if intent == _LABELS and array.shape[::4] == (1, 1) and not options.types:
        return labels_shape(about, array[0, ..., 0], placement)
    if "volume" in (options.select or {}) or (
        count not in (1, 3, 6) and intent not in (_DISPLACEMENT, _VECTOR) and not options.types
    ):
        if "volume" not in (options.select or {}) and header.get_xyzt_units()[1] in _SECONDS and header.get_zooms()[3]:
            array = array[0].transpose(3, 0, 1, 2)[..., None]
        else:
            array = array[..., [_volume(path, count, options)]]
    name, usual, turn, notes = _meaning(path, array, placement, intent, options)
    is_warp = usual == "vector" and intent in (_DISPLACEMENT, _VECTOR) and header.get_intent()[2] != "field"
    name, unit = ("displacement", "mm") if is_warp else (name, "")
    # Only diffusion tools leave all that is outside the brain at 0.
    known = np.asarray(array.any(axis=(0, 4))) if name in ("tensor", "direction") else None
    if known is not None:
        if not known.any():
            raise InputError(f"{path}: holds no valid value.")
        (crop,) = ndimage.find_objects(known.view(np.uint8))
        dropped = {"outside the mask": int(known.size - known.sum()) * len(array)}
        array, known, placement = (
            array[:, *crop],
            known[crop],
            placement @ Transform.translate([axis.start for axis in crop[::-1]]),
        )
    frames = [{name: Variable(_rows(frame, turn), unit, usual=usual, settled=bool(usual))} for frame in array]
    contents = replace(
        raster_contents(about, frames, array.shape[3:0:-1], placement), notes=notes, selected=("volume",)
    )
    step = float(header.get_zooms()[3]) * _SECONDS.get(header.get_xyzt_units()[1], 0) if len(array) > 1 else 0
    domain = contents.parts[0].domain if known is None else contents.parts[0].domain.without(~known.ravel())
    return replace(
        contents,
        about=replace(contents.about, time_unit="s" * bool(step)),
        parts=[replace(part, domain=domain, time=k * step if step else None) for k, part in enumerate(contents.parts)],
        kind="diffusion tensor image" if name == "tensor" else contents.kind,
        dropped={} if known is None else dropped,
    )


def _rows(frame: Array, turn: Array | None) -> Array:
    """In memory each component is one block."""
    rows = np.moveaxis(frame, -1, 0).reshape(frame.shape[-1], -1).T
    return np.ascontiguousarray(rows) if turn is None else rows @ turn.T.astype(np.result_type(rows, np.float32))


def _open(path: Path) -> tuple[Array, Transform, Any]:
    """The [time, k, j, i, component] array, the map from i, j, k to the world, and the header."""
    import nibabel

    with decoding(path, "a NIfTI file", nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError):
        image: Any = nibabel.load(path, mmap=False)
        shape, header = (*image.shape, 1, 1)[: max(image.ndim, 3)], image.header
        require_at_most(path, math.prod(shape[:3]), "nodes")
        claimed = math.prod(shape) * header.get_data_dtype().itemsize
        if claimed > path.stat().st_size * (_MOST_DEFLATED if path.suffix.lower() == ".gz" else 1):
            raise truncated(path, f"{claimed:,} bytes of voxels")
        if header.get_data_dtype().kind not in "fiub":
            raise InputError(f"{path}: holds {header.get_value_label('datatype')}, not real numbers.")
        require_memory(path, claimed + 8 * math.prod(shape))
        affine = image.affine * _MILLIMETRES.get(header.get_xyzt_units()[0], 1.0)
        array = np.asarray(image.dataobj).reshape(*shape[:3], shape[3] if len(shape) > 4 else 1, -1, order="F")
    try:
        return array.transpose(3, 2, 1, 0, 4), Transform(affine[:3, :3], affine[:3, 3]), header
    except InputError as error:
        raise InputError(f"{path}: its affine is singular or not finite.") from error


def _volume(path: Path, count: int, options: Options) -> int:
    if (wanted := str((options.select or {}).get("volume"))) in map(str, range(count)):
        return int(wanted)
    raise ChoiceNeeded(
        f"{path}: has {count} volumes.",
        f"Choose one with --select volume=N, from 0 to {count - 1}, "
        "or declare their --type. If it is raw diffusion data, fit tensors to it first.",
        {f"volume {k}": {"select": {"volume": k}} for k in range(count)},
    )


def _meaning(
    path: Path, array: Array, placement: Transform, intent: int, options: Options
) -> tuple[str, str, Array | None, tuple[str, ...]]:
    """The channel's name, its type, the matrix from the stored numbers to its values, and what to tell the user."""
    count, (word, _, told) = array.shape[-1], options.declaration.partition(":")
    if count == 6:
        step = round((array[0, ..., 0].size / 20_000) ** (1 / 3)) or 1
        some = array[0, ::step, ::step, ::step].reshape(-1, 6)
        layout = _layout(path, some[some.any(axis=1) & np.isfinite(some).all(axis=1)], intent, told)
        turn = FieldType.tensor(3).rho(_to_world(placement, {"mrtrix": "ras", "ants": "voxel"}.get(layout, layout)))
        note = f"The tensors were read in the layout '{layout}' ({ORDERS[layout]}), and turned to the world's axes."
        return "tensor", "diffusion", turn @ np.eye(6)[entries_of(ORDERS[layout], 6, "xyz")], (note,)
    if count != 3 and not (count == 2 and array.shape[1] == 1):
        return "value", "", None, ()
    is_fsl = not intent and bool(re.search(r"(_v[123]|dyads\d?)\.nii", path.name.lower()))
    axes = told or {_DISPLACEMENT: "ras", _VECTOR: "lps"}.get(intent, "fsl" if is_fsl else "ras" * bool(word))
    if axes not in _AXES:
        choices = {f"vector:{key} ({text})": {"types": f"vector:{key}"} for key, text in _AXES.items()}
        raise _undeclared(path, "the axes of its three volumes", choices)
    note = f"The vectors were read {_AXES[axes]}. If that is wrong, give --type vector:{', '.join(_AXES)}."
    return "direction" if is_fsl else "value", word or "vector", _to_world(placement, axes)[:, :count], (note,)


def _layout(path: Path, some: Array, intent: int, told: str) -> str:
    """A file with no intent is FSL's only if that reading, and no other, makes its tensors positive definite."""
    if told in _LAYOUTS or (intent == _SYMMETRIC_MATRIX and not told):
        return told or "ants"
    smallest = (np.linalg.eigvalsh(some[:, entries_of(ORDERS[x], 6, "xyz")].reshape(-1, 3, 3))[:, 0] for x in _LAYOUTS)
    positive = [np.count_nonzero(sizes > 0) / max(len(some), 1) for sizes in smallest]
    if not told and positive[0] > max(0.5, 2 * max(positive[1:])):
        return "fsl"
    choices = {
        f"diffusion:{x} ({ORDERS[x]}: {share:.0%} positive definite)": {"types": f"diffusion:{x}"}
        for x, share in zip(_LAYOUTS, positive, strict=True)
    }
    raise _undeclared(path, "the order of its six volumes", choices)


def _undeclared(path: Path, what: str, choices: dict[str, dict[str, str]]) -> ChoiceNeeded:
    advice = f"Declare one with --type (types= in Python): {'; '.join(choices)}."
    return ChoiceNeeded(f"{path}: {what} cannot be told.", advice, choices)


def _to_world(placement: Transform, axes: str) -> Array:
    """FSL's components are along the voxel axes, with the first reversed if the determinant is positive."""
    if axes in ("ras", "lps"):
        return np.diag([1, 1, 1] if axes == "ras" else [-1, -1, 1])
    first = -1 if axes == "fsl" and not placement.mirrors else 1
    return linalg.polar(placement.matrix / placement.sides)[0] * [first, 1, 1]
