"""From values to colours, each with its legend."""

import math
from functools import cache

import numpy as np

from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.derived import DIRECTION_COLOURS
from sinr_viewer.geometry import Array
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Legend

SPEED = "speed"  # Plasma without its darkest and palest ends: it can be read on black and on white.
BRIGHT = "bright"  # The upper part of viridis, which stands out on a photograph.
DIRECTION = "direction"  # The flow wheel's hues, whatever the length.
AXES = "axes"  # The values are red, green and blue themselves.
FLOW = "flow"  # The Middlebury wheel: the hue is the direction, and slow is white.

# The Middlebury wheel's primaries, and how many of its 55 steps lie between each and the next.
_PRIMARIES = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1], [1, 0, 1], [1, 0, 0]])
_STEPS = np.cumsum([0, 15, 6, 4, 11, 13, 6])
_HUES = np.stack([np.interp(np.arange(256) / 256 * 55, _STEPS, part) for part in _PRIMARIES.T], axis=1)


def rgba(colour: str) -> Array:
    """The colour "#rrggbb"."""
    return np.array([*bytes.fromhex(colour.removeprefix("#")), 255]) / 255


@cache
def table(name: str) -> Array:
    """A colour map as (256, 4) floats."""
    from matplotlib import colormaps

    source, low, high = {SPEED: ("plasma", 0.2, 0.9), BRIGHT: ("viridis", 0.4, 1.0)}.get(name, (name, 0.0, 1.0))
    return colormaps[source](np.linspace(low, high, 256))


def colours_of(values: Array, legend: Legend) -> Array:
    """(N, 4) colours of (N,) scalars, or of the sizes or directions of other values."""
    low, high = legend.limits
    if legend.colours == AXES:
        return np.c_[
            (np.abs(values) * 1.3).clip(0, 1), np.zeros((len(values), 3 - values.shape[1])), np.ones(len(values))
        ]
    values = values.reshape(len(values), math.prod(values.shape[1:])) if values.ndim > 2 else values
    sizes = values if values.ndim == 1 else np.sqrt(np.einsum("ij,ij->i", values, values))
    share = ((sizes - low) / (high - low)).clip(0, 1)
    if not legend.wheel:
        return table(legend.colours).take((share * 255).round().astype(np.intp), axis=0)
    # The wheel is fixed on the screen, with red to the right and yellow downward.
    angles = np.arctan2(values[:, 1] if legend.wheel == "down" else -values[:, 1], values[:, 0])
    hues = _HUES.take((angles * (128 / np.pi)).round().astype(np.intp) % 256, axis=0)
    colours = np.ones((len(values), 4))
    colours[:, :3] = 1 - (share[:, None] if legend.colours == FLOW else 0.8) * (1 - hues)
    return colours


def legend_of(field: FieldLike, display: DisplayScale, channel: str, colours: str | None = None) -> Legend:
    """The legend of a channel. Unless `colours` says, signed values get a diverging map and others a rising one."""
    if channel.startswith(DIRECTION_COLOURS):
        return Legend("direction × anisotropy", (0, 1), AXES)
    kind, unit = field.quantities[channel].type, field.quantities[channel].unit
    low, high = display.ranges[channel]
    name = f"|{channel}|" if kind.shape and colours != FLOW and not display.prefix else channel
    label = display.prefix + name + f" ({unit})" * bool(unit)
    if colours in (FLOW, DIRECTION):
        return Legend(
            label if colours == FLOW else DIRECTION, (low, high), colours, "down" if field.about.y_down else "up"
        )
    if min(-low, high) > 0.1 * (high - low) or (kind.odd and not kind.shape):
        return Legend(label, (-max(-low, high), max(-low, high)), "coolwarm")
    return Legend(label, (low, high), colours or ("inferno" if display.prefix else "viridis"))


def painted(values: Array, where: Array, shape: tuple[int, ...], legend: Legend) -> Array:
    """An (H, W, 4) uint8 picture with `values` in the flattened pixels `where`, and nothing in the others."""
    pixels = np.zeros((len(where), 4), dtype=np.uint8)
    colours = (colours_of(values, legend) * 255 + 0.5).astype(np.uint8)
    pixels.view(np.uint32)[where, 0] = colours.view(np.uint32)[:, 0]
    return pixels.reshape(*shape, 4)
