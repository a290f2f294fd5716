"""Putting a dataset's values on their curved surface: the globe, or the mesh that they came with."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sinr_viewer.data.contents import Contents, Options, Part, Variable
from sinr_viewer.data.declaring import Plan
from sinr_viewer.data.values import Frame, Values, finite_rows
from sinr_viewer.domains.curved.base import CurvedSurface
from sinr_viewer.domains.curved.mesh import MeshSurface, compacted
from sinr_viewer.domains.curved.nodes import OnSurface
from sinr_viewer.domains.curved.tangents import coefficients_of, embedded
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Channel
from sinr_viewer.fields.surface_field import lifted
from sinr_viewer.geometry import Array, FieldType
from sinr_viewer.geometry.type_names import type_named

_TANGENT = 0.005, 0.02  # The most that may be off the surface: of the RMS, and of the largest value.
_ALONG = re.compile(r"tangent|line|cross|signflip|irrep\(\d\)")


def on_surface(data: Values, surface: CurvedSurface, rows: Array, kind: str, notes: list[str]) -> Values:
    """With each node's values taken from one of these `rows`."""
    origin = surface.origin if isinstance(surface, MeshSurface) else np.zeros(3)
    whole, frames = OnSurface(surface=surface, origin=origin), []
    for frame in data.frames:
        domain = whole if frame.domain.valid is None else whole.without(~frame.domain.valid[rows])
        frames.append(Frame(domain, {name: frame.arrays[name][rows] for name in data.channels}))
    about = replace(data.about, surface=surface, plane=None, y_down=False, voxels=None)
    kind = f"{data.kind.partition(' ')[2]} on {kind}"
    return replace(data, kind=kind, about=about, frames=tuple(frames), axes=None, notes=(*data.notes, *notes))


def with_arrays(data: Values, name: str, channel: Channel, arrays: list[Array]) -> Values:
    frames = tuple(Frame(f.domain, {**f.arrays, name: own}) for f, own in zip(data.frames, arrays, strict=True))
    return replace(data, frames=frames, channels={**data.channels, name: channel})


def declared_along(contents: Contents, options: Options) -> tuple[Contents, Options, dict[str, FieldType]]:
    """The 2D types that are declared for a mesh's arrays, by their names. Those are read as vectors or scalars first.

    Coefficients in a manifold's frames become vectors and tensors in space.
    """
    first, types, frames = contents.parts[0].variables, options.types, contents.frames
    given = {name.lower(): kind for name, kind in types.items()} if isinstance(types, Mapping) else {}
    kinds: dict[str, FieldType] = {}
    for name, variable in first.items():
        said, size = given.get(name.lower()) if isinstance(types, Mapping) else types, variable.values[:1].size
        said = said if isinstance(types, Mapping) or not kinds else None
        key = re.sub(r"[\s_-]", "", str(said).lower())
        if isinstance(said, FieldType) and said.dim == 2:
            kind = said
        elif _ALONG.fullmatch(key) or (frames is not None and size in (2, 4)):
            names = {"tangent": "vector", "signflip": "pseudo-scalar", "none": "vector" if size == 2 else "tensor"}
            kind = type_named(names.get(key, key), 2)
        else:
            continue
        if size in (3 ** (kind.rank or bool(kind.frequency)), kind.size if frames is not None else 0):
            kinds[name] = kind
        elif isinstance(types, Mapping):
            raise InputError(f"{contents.about.name}: the {size} numbers of '{name}' do not make a '{said}' in space.")
    if not kinds:
        return contents, options, {}
    parts = [
        Part(p.domain, {n: _spatial(v, kinds[n], frames) if n in kinds else v for n, v in p.variables.items()}, p.time)
        for p in contents.parts
    ]
    lowered = {name.lower() for name in kinds}
    plain = (
        {n: "scalar" if n.lower() in lowered else k for n, k in types.items()} if isinstance(types, Mapping) else None
    )
    return replace(contents, parts=parts), replace(options, types=plain), kinds


def _spatial(variable: Variable, kind: FieldType, frames: Array | None) -> Variable:
    """A line or a cross is one of its directions."""
    values, kind_in_space = (
        variable.values.reshape(len(variable.values), -1),
        FieldType(3, kind.rank or bool(kind.shape)),
    )
    if frames is not None and kind.shape and values.shape[1] == kind.size:
        if kind.frequency:
            angles = np.arctan2(values[:, 1], values[:, 0]) / kind.frequency
            values = np.c_[np.cos(angles), np.sin(angles)] * np.hypot(*values.T)[:, None]
        values = embedded(FieldType(2, kind_in_space.rank), kind_in_space, frames, values)
    return replace(variable, values=values, usual=kind_in_space, settled=True)


def on_mesh(data: Values, plans: list[Plan], contents: Contents, kinds: Mapping[str, FieldType]) -> Values:
    from sinr_viewer.domains.curved.manifold import Manifold

    points, faces, notes = contents.parts[0].domain.nodes(), contents.faces, []
    assert faces is not None
    if contents.frames is None:
        faces, joined = _welded(data, points, faces)
        notes += [f"Vertices that are joined, because they have one place and one value: {joined:,}."] * bool(joined)
    manifold = Manifold.cut(points, faces)[0]
    used, faces = compacted(manifold.wound_faces)
    vertices, rows = manifold.vertices[used], manifold.source[used]
    centre = np.array([(axis.min() + axis.max()) / 2 for axis in vertices.T])
    surface = MeshSurface(False, manifold.orientable, vertices, faces, centre)
    notes += [line for line in manifold.summary().splitlines() if not (notes and "no triangle" in line)]
    data = on_surface(data, surface, rows, "a mesh", notes)
    # A sign is about a manifold's own normals, and else about the side that the triangles are wound to.
    theirs = surface.normals if contents.frames is None else np.cross(*np.moveaxis(contents.frames[rows], -1, 0))
    signs = np.sign(np.vecdot(theirs, np.cross(*np.moveaxis(surface.patches.frames, -1, 0))))
    for plan in (plan for plan in plans if plan.name in data.channels):
        data = _along(data, plan.name, surface, kinds.get(plan.columns[0][0]), signs)
    return data


def _welded(data: Values, points: Array, faces: Array) -> tuple[Array, int]:
    """Files repeat vertices along seams. Where the values differ, as on the sides of a thin wall, they stay apart."""
    columns = np.column_stack([points, *(frame.arrays[n] for frame in data.frames[-1:] for n in data.channels)])
    keys = np.nan_to_num(columns + 0.0).astype(np.float64).view(np.uint64)
    mixed = (keys ^ keys >> np.uint64(32)) @ np.random.default_rng(0).integers(
        2**63, size=keys.shape[1], dtype=np.uint64
    )
    _, firsts, same = np.unique(mixed, return_index=True, return_inverse=True)
    if len(firsts) == len(points):
        return faces, 0
    is_copy = np.ones(len(points), dtype=bool)
    for values in [points, *(frame.arrays[name] for frame in data.frames for name in data.channels)]:
        is_copy &= ((values == values[firsts[same]]) | (values != values)).all(axis=1)
    target = np.where(is_copy, firsts[same], np.arange(len(points)))
    return target[faces], int((target != np.arange(len(points))).sum())


def _along(data: Values, name: str, surface: MeshSurface, declared: FieldType | None, signs: Array) -> Values:
    """A channel lies along the surface if that is declared, or if it hardly leaves it."""
    channel, frames, arrays = data.channels[name], surface.patches.frames, [frame.arrays[name] for frame in data.frames]
    kind = declared or replace(channel.type, dim=2, weight=channel.type.weight * 1.5)
    if not declared and (kind.multivector or kind.odd or channel.positive or kind.normalised):
        return data
    own = lifted(replace(channel, type=kind), two_sided=surface.two_sided)
    if not (kind.shape or kind.odd) or kind.colour:
        return replace(data, channels={**data.channels, name: own})
    flat = [_coefficients(kind, frames, values) * (signs[:, None] if kind.odd else 1) for values in arrays]
    tangent = [embedded(kind, own.type, frames, values) for values in flat]
    if kind.rank and not kind.odd:
        sizes, lost = (
            np.concatenate([np.vecdot(v, v)[finite_rows(v)] for v in each])
            for each in ([v.astype(float) for v in arrays], [a - b for a, b in zip(arrays, tangent, strict=True)])
        )
        share = np.sqrt(lost.sum() / (sizes.sum() or 1))
        if not declared and (share > _TANGENT[0] or lost.max(initial=0) > _TANGENT[1] ** 2 * sizes.max(initial=0)):
            return replace(data, notes=(*data.notes, f"'{name}' is not along the surface, and keeps its normal part."))
        said = f"'{name}' lies along the surface. Its normal part, {100 * share:.2g} % of its RMS, is left out."
        data = replace(data, notes=(*data.notes, said)) if share > 1e-6 else data
    return with_arrays(data, name, own, tangent)


def _coefficients(kind: FieldType, frames: Array, values: Array) -> Array:
    if not kind.frequency:
        return kind.projected(coefficients_of(kind, FieldType(3, kind.rank), frames, values).T).T
    x, y = np.einsum("nij,ni->jn", frames, values)
    angles = kind.frequency * np.arctan2(y, x)
    return np.c_[np.cos(angles), np.sin(angles)] * np.hypot(x, y)[:, None]
