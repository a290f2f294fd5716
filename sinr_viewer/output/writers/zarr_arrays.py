"""Writing a grid of any size chunk by chunk, here or on a Dask cluster."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract.grids import Grid
from sinr_viewer.extract.lazy import CHUNK_SIDE
from sinr_viewer.files import PathLike, replacing
from sinr_viewer.geometry import Array

_MARK = "sinr-viewer"
_IN_FLIGHT = 4  # Chunks for each of a cluster's threads.


def write_zarr(grid: Grid, path: PathLike, scheduler: str | None = None) -> Path:
    """One Zarr array. Workers only evaluate, and this process writes, so a cluster needs no shared disk."""
    import zarr

    path, dim = Path(path).expanduser(), len(grid.lattice.shape)
    marker = path / "zarr.json"
    if path.exists() and not (marker.is_file() and f'"{_MARK}"' in marker.read_text(errors="replace")):
        raise InputError(f"{path}: exists, and is not an earlier export, so it is left alone. Choose another name.")
    placement, chunks = grid.lattice.placement, (CHUNK_SIDE[dim],) * dim + grid.shape[dim:]
    layout: dict[str, Any] = {
        "origin": placement.translation[::-1].tolist(),
        "spacing": placement.sides[::-1].tolist(),
        "channels": {name: [columns.start, columns.stop] for name, columns in grid.columns.items()},
    }
    if plane := grid.field.about.plane:
        layout["plane"] = {"xyz"[plane.across]: plane.offset}
    with replacing(path) as draft:
        if grid.dtype.itemsize * np.prod(grid.shape, dtype=float) > (free := shutil.disk_usage(draft.parent).free):
            raise InputError(f"{path}: a grid of {grid.shape} does not fit on the disk ({free / 1e9:.1f} GB are free).")
        array = zarr.create_array(
            draft,
            shape=grid.shape,
            chunks=chunks,
            dtype=grid.dtype,
            fill_value=np.nan,
            attributes={_MARK: layout},
            dimension_names=[*(plane.axes if plane else "xyz"[:dim])[::-1], "component"][: len(grid.shape)],
        )
        counts = [-(-count // side) for count, side in zip(grid.shape[:dim], chunks, strict=False)]
        spans = (tuple(slice(i * chunks[0], (i + 1) * chunks[0]) for i in index) for index in np.ndindex(*counts))
        blocks = _on_cluster(grid, spans, scheduler) if scheduler else ((span, grid.block(span)) for span in spans)
        empty = True
        for span, values in blocks:
            array[span], empty = values, empty and bool(np.isnan(values).all())
        if empty:
            raise grid.no_values()
    return path


Span = tuple[slice, ...]


def _evaluate(grid: Grid, span: Span) -> tuple[Span, Array]:
    return span, grid.block(span)


def _on_cluster(grid: Grid, spans: Iterator[Span], address: str) -> Iterator[tuple[Span, Array]]:
    """The network goes to each worker once, and only a few chunks are under way at a time."""
    with _client(address) as (client, as_completed):
        shared = client.scatter(grid, broadcast=True, hash=False)
        first = islice(spans, _IN_FLIGHT * sum(client.nthreads().values()))
        running = as_completed([client.submit(_evaluate, shared, span, pure=False) for span in first], loop=client.loop)
        for future in running:
            running.update([client.submit(_evaluate, shared, span, pure=False) for span in islice(spans, 1)])
            yield future.result()


@contextmanager
def _client(address: str) -> Iterator[tuple[Any, Any]]:
    try:
        import distributed

        client = distributed.Client(address, timeout=10, set_as_default=False)
    except ImportError as error:
        raise InputError('A cluster needs dask.distributed: install this package with its "cluster" extra.') from error
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from error
    with client:
        if not client.nthreads():
            raise InputError(f"The Dask scheduler at {address} has no workers.")
        yield client, distributed.as_completed
