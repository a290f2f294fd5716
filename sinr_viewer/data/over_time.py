"""A field that changes, as steady data: its mean, its RMS fluctuation or its Reynolds stress."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sinr_viewer.data.values import Frame, Values
from sinr_viewer.domains.base import Domain
from sinr_viewer.domains.curved.nodes import OnSurface
from sinr_viewer.domains.grid import Grid
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Channel, Field, FieldLike, FitReport
from sinr_viewer.fields.sampled import SampledField
from sinr_viewer.fields.units import squared
from sinr_viewer.geometry import Array, FieldType, Transform

STATISTICS = MEAN, RMS, REYNOLDS = ("mean", "rms", "reynolds")
TITLES = {MEAN: "mean", RMS: "RMS fluctuation", REYNOLDS: "Reynolds stress"}
_FEWEST_CELLS = {2: 128, 3: 40}  # Along the longest side, where a field has no nodes of its own.
_GAUSS_NODES = 48


def moments_of(field: FieldLike) -> tuple[float, ...]:
    """The times of its frames. There are none if it is steady, or continuous in time."""
    if isinstance(field, SampledField):
        return field.source.moments
    settings = field.network.body.settings if isinstance(field, Field) else {}
    if not (span := field.about.time_range) or not (knots := settings.get("knots") or [[]])[-1]:
        return ()
    return (
        tuple(np.interp(knots[-1], (0, 1), span).tolist())
        if isinstance(field, Field) and len(knots) == field.network.inputs.dim
        else ()
    )


def own_series(field: FieldLike) -> Values | None:
    """The frames of data that it interpolates."""
    source = field.source if isinstance(field, SampledField) else None
    return source if isinstance(source, Values) and source.moments and not source.formula else None


def over_time(field: FieldLike, statistic: str) -> Values:
    """At data's own nodes, or else on a grid. Each place counts the times at which it is no gap."""
    if statistic not in STATISTICS:
        raise InputError(f"Over time there are {', '.join(STATISTICS)}, and no '{statistic}'.")
    if not field.about.time_range:
        raise InputError(f"{field.about.name} does not change with time, so it has no {TITLES[statistic]}.")
    sources = _channels(field, statistic)
    series = (
        own_series(field) if isinstance(field, SampledField) and field.pose == field.pose.identity(field.dim) else None
    )
    fullest = series and max((frame.domain for frame in series.frames), key=lambda domain: domain.valid_count)
    domain, arrays = replace(fullest, valid=None) if fullest else _grid_over(field), {}
    for name, (source, _) in sources.items():
        arrays[name] = _reduced(_samples(field, series, domain, source), statistic)
    is_gap = np.isnan(next(iter(arrays.values()))[:, 0])
    if is_gap.all():
        raise InputError(f"{field.about.name} has no place with values at two times.")
    name = f"{TITLES[statistic]} of {field.about.name}"
    steady = Values(
        kind=f"{TITLES[statistic]} over time",
        about=replace(field.about, name=name, time_range=None, time_unit="", fit=FitReport(), frames=()),
        frames=(Frame(domain.without(is_gap), arrays),),
        channels={name: channel for name, (_, channel) in sources.items()},
        nature=series.nature if series else "simulated",
        axes=field.latent.frame,
    )
    kept = {key: getattr(series, key) for key in ("dropped", "unused", "notes", "files") if series}
    return replace(steady, options={**series.options, "over_time": statistic}, **kept) if series else steady


def _channels(field: FieldLike, statistic: str) -> dict[str, tuple[str, Channel]]:
    """Each of the result's, with the one that it is of."""
    dim, channels = field.latent.dim, field.channels.items()
    if statistic == MEAN:
        return {name: (name, channel) for name, channel in channels}
    if statistic == RMS:
        # Of a vector, it grows with the field's scale.
        weights = {name: own.type.weight + (own.type.upper - own.type.lower) / dim for name, own in channels}
        return {
            f"RMS of {name}": (
                name,
                _like(own, FieldType(dim, weight=weights[name]), own.unit, metric=own.type.size > 1),
            )
            for name, own in channels
        }
    for name, channel in channels:
        if channel.type == FieldType.vector(dim):
            return {
                TITLES[REYNOLDS]: (name, _like(channel, FieldType(dim, upper=2, symmetric=True), squared(channel.unit)))
            }
    raise InputError(f"{field.about.name} has no velocity, so it has no Reynolds stress.")


def _like(source: Channel, kind: FieldType, unit: str, *, metric: bool = False) -> Channel:
    """It lies along a surface if its source does."""
    return Channel(kind, unit, metric=metric, along=source.along and replace(kind, dim=2, weight=1.5 * kind.weight))


def _grid_over(field: FieldLike) -> Domain:
    """A whole number of cells in each of the field's own. A field on a surface is at rest, and has its nodes."""
    if field.about.surface:
        return OnSurface(surface=field.about.surface, origin=field.latent.origin)
    fewest, sides = _FEWEST_CELLS[field.latent.dim], field.box.sides
    own = field.cells if isinstance(field, Field | SampledField) else np.zeros(1)
    cells = own * np.ceil(fewest / own.max()) if own.all() else np.ceil(fewest * sides / sides.max()).clip(min=16)
    lines = tuple(np.arange(count + 1.0) for count in cells)
    return Grid(lines=lines, placement=field.box @ Transform.scale(1 / cells))


def _samples(field: FieldLike, series: Values | None, domain: Domain, name: str) -> Iterator[tuple[Array, Array]]:
    """For each time: (N, size) values, and their (N,) weights. Evenly spaced frames count alike."""
    nodes, times = domain.nodes(), np.array(moments_of(field))
    if len(times):
        weights = np.gradient(times)
    else:
        shares, weights = np.polynomial.legendre.leggauss(_GAUSS_NODES)
        times = np.interp(shares, (-1, 1), field.about.time_range or ())
    for index, (time, weight) in enumerate(zip(times, weights, strict=True)):
        if series and (frame := series.frames[index]).domain.lies_as(domain):
            values, valid = frame.arrays[name], frame.domain_of(name).valid
        else:
            values = field(nodes, time, channels=[name])[name].reshape(len(nodes), -1)
            valid = field.covers(nodes, time, channel=name)
        yield (
            (values, np.full(len(nodes), weight))
            if valid is None
            else (np.where(valid[:, None], values, 0), weight * valid)
        )


def _reduced(samples: Iterator[tuple[Array, Array]], statistic: str) -> Array:
    """In one pass, by Welford's method. It is NaN where there were too few values."""
    total = count = mean = spread = np.zeros((1, 1))
    for values, weights in samples:
        total, count, before = total + weights[:, None], count + (weights[:, None] > 0), (values - mean)
        mean = mean + before * (weights[:, None] / total.clip(min=1e-300))
        if statistic != MEAN:
            products = np.einsum("ni,nj->nij" if statistic == REYNOLDS else "ni,ni->n", before, values - mean)
            spread = spread + products.reshape(len(values), -1) * weights[:, None]
    if statistic == MEAN:
        return np.where(count > 0, mean, np.nan)
    variance = np.where(count > 1, spread / total.clip(min=1e-300), np.nan)
    return np.sqrt(variance.clip(min=0)) if statistic == RMS else variance
