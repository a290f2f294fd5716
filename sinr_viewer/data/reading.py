"""`read`: from whatever a user has to a Dataset."""

import dataclasses
import os
from typing import Any

from sinr_viewer.data.dataset import Dataset
from sinr_viewer.errors import InputError
from sinr_viewer.files import readable
from sinr_viewer.model import About


def read(source: Any, values: Any = None) -> Dataset:
    from sinr_viewer.data.images import read_frame
    from sinr_viewer.data.meshes import read_mesh
    from sinr_viewer.data.optical_flow import flow_from, read_flo

    if isinstance(source, Dataset):
        return source
    paths = [readable(path) for path in ([source] if isinstance(source, str | os.PathLike) else source)]
    flows = [path for path in paths if path.suffix.lower() == ".flo"]
    if flows:
        frames = [read_frame(path) for path in paths if path not in flows]
        return dataclasses.replace(
            flow_from(read_flo(flows[0]), frames, About(flows[0].name)), files=tuple(paths)
        )
    if len(paths) != 1:
        raise InputError("Give one mesh, or a .flo file and its frames.")
    return dataclasses.replace(read_mesh(paths[0]), files=tuple(paths))
