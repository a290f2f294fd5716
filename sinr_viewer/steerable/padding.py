"""What lies beyond a map's edge."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array
from sinr_viewer.geometry.groups import MIRROR
from sinr_viewer.steerable.fields import Fields

MODES = ZEROS, CIRCULAR, MOEBIUS = ("zeros", "circular", "moebius")


def mirror_for(fields: Fields, mode: str) -> Array:
    """On the Möbius strip, ρ of the mirror that joins its ends. In any other mode it is empty."""
    if mode not in MODES:
        raise InputError(f"The padding mode is one of {', '.join(MODES)}, not {mode!r}.")
    if mode == MOEBIUS and not fields.group.mirrors:
        raise InputError(f"The Möbius strip needs a group with a mirror, and {fields.group} has none.")
    return fields.rho(MIRROR).numpy() if mode == MOEBIUS else np.zeros((0, 0))


def padded(maps: Tensor, rows: int, columns: int, mode: str, mirror: Tensor) -> tuple[Tensor, tuple[int, int]]:
    """The maps, and the zeros that are still to be added. The strip's last row meets its first, with x mirrored."""
    if mode == ZEROS or not rows + columns:
        return maps, (rows, columns)
    if mode == CIRCULAR:
        return functional.pad(maps, [columns, columns, rows, rows], "circular"), (0, 0)
    ends = torch.cat([maps[:, :, maps.shape[2] - rows :], maps[:, :, :rows]], dim=2).flip(3)
    ends = torch.einsum("oi,bihw->bohw", mirror.to(maps.dtype), ends).to(maps.dtype)
    return torch.cat([ends[:, :, :rows], maps, ends[:, :, rows:]], dim=2), (0, columns)
