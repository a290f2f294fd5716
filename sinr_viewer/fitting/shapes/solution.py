"""Solved shapes as a field: one, or a family's members side by side."""

from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import torch
from scipy.spatial import KDTree

from sinr_viewer.analysis.accuracy import figures_of
from sinr_viewer.data import Shape
from sinr_viewer.domains.surface import Discs
from sinr_viewer.domains.surface_points import SurfacePoints
from sinr_viewer.fields import Errors, Field, Mask, Network, Support
from sinr_viewer.fields.channels import shape_channels
from sinr_viewer.fields.networks.shape_body import MOST_PLACES, ShapeBody
from sinr_viewer.fitting.decoding import Lessons
from sinr_viewer.fitting.families import about_of, latents_of
from sinr_viewer.fitting.shapes.boxes import ShapeBox
from sinr_viewer.fitting.shapes.pyramid import Colours, Pyramid
from sinr_viewer.fitting.shapes.samples import Sampler
from sinr_viewer.fitting.training import Fitted, Run
from sinr_viewer.geometry import Array, Latent, Transform

_CELLS, _MOST_CELLS = 110_000, 1_800_000  # That the surface crosses: usually, and under any tolerance.
_COARSEST, _FINEST = 16, 1024  # Cells along the longest side.
_STEP = 1.2e-4  # Of the longest side: what distances are rounded to.
_DOUBT, _DOUBT_IN_A_CLOUD = 1.5e-2, 2e-3  # With more, the zero level cannot be trusted to end with the surface.
_LESSONS, _CHECKS = 400_000, 20_000
_MOST_WITHHELD, _AROUND = 200, 24  # Points of a cloud, and the neighbours that each is predicted from.


class SolvedShapes:
    """A larger scale has larger cells, and rounds more coarsely."""

    has_decoder = True

    def __init__(self, parts: dict[str, Shape], run: Run) -> None:
        self._parts, self._run, self._first = parts, run, next(iter(parts.values()))
        self._members, self.unit = latents_of(parts), self._first.about.position_unit
        self._latents = list(self._members.values()) or [Latent(np.eye(3), self._first.bounds().mean(axis=0))]
        backs = [latent.to_world.inverse() for latent in self._latents]
        corners = np.concatenate([back @ _reach_of(part) for back, part in zip(backs, parts.values(), strict=True)])
        self._box = ShapeBox.around(np.array([corners.min(axis=0), corners.max(axis=0)]))
        self._into = [self._box.into @ back for back in backs]
        self._samplers = [
            Sampler(part.surface, into, run.device) for part, into in zip(parts.values(), self._into, strict=True)
        ]
        area = sum(sampler.area for sampler in self._samplers)
        spacing = max(*(sampler.spacing for sampler in self._samplers), 1 / _FINEST)
        room = min((_MOST_CELLS / area) ** 0.5, 3.8 * (MOST_PLACES / self._box.sides.prod()) ** (1 / 3))
        self._finest = max(min(room, 1 / spacing), 2 * _COARSEST)
        self._resolution = max(min((_CELLS / area) ** 0.5, _FINEST / 2, self._finest), 2 * _COARSEST)
        self.scales = ((self._resolution / self._finest) ** 2 / 4, (self._resolution / _COARSEST) ** 2)
        self._solved = lru_cache(2)(lambda scale: self._pyramid(self._samplers, scale))

    def field(self, scale: float, *, decoded: bool = False) -> Field:
        pyramid, first, box, at_rest = self._solved(scale), self._first, self._box, Latent(np.eye(3), np.zeros(3))
        is_whole = pyramid.doubt < _DOUBT_IN_A_CLOUD if first.is_cloud else first.is_closed and pyramid.doubt < _DOUBT
        # A blend lies between its members, so a family's zero level counts everywhere.
        trimmed, colours = not (is_whole or self._members), None if self._members else self._colours(pyramid)
        body, channels = self._body(pyramid, trimmed, colours, decoded), shape_channels(self.unit, colours is not None)
        channels["occupancy"] = replace(channels["occupancy"], band=True)
        outputs = Transform.scale([1, box.length / pyramid.resolution, *[1] * (3 if colours is None else 6)])
        network = Network(body, box.local(at_rest).inverse(), outputs, channels)
        if self._members:
            support, about = Support(Mask(np.ones((16,) * 3, bool)), box.local(at_rest)), about_of(self._parts)
        else:
            support, about = (
                box.support(
                    pyramid.places,
                    min(1 / pyramid.resolution, 0.99 / 64) + 2 / 64 * (not trimmed and first.is_cloud),
                    at_rest,
                ),
                first.about,
            )
        return Field(network, self._latents[0], support, about, device=self._run.device, members=self._members)

    def error(self, field: Field) -> float:
        distances = (
            replace(field, latent=z)(at, channels=["distance"])["distance"]
            for z, at in zip(self._latents, self._checks, strict=True)
        )
        return max(float(np.sqrt(np.mean(each**2))) for each in distances)

    def lessons(self, field: Field, scale: float) -> Lessons:
        """The true distances and normals, at points just off each surface."""
        body, resolution, parts = field.network.body, self._solved(scale).resolution, []
        assert isinstance(body, ShapeBody)
        count, generator = _LESSONS // len(self._parts), torch.Generator().manual_seed(self._run.seed)
        for member, (part, into) in enumerate(zip(self._parts.values(), self._into, strict=True)):
            surface = (
                replace(part.surface, radii=part.surface.radii / 4) if isinstance(part.surface, Discs) else part.surface
            )
            points, normals = SurfacePoints(surface, into, generator.device).draw(count, generator)
            offsets = 0.6 * (2 * torch.rand(count, 1, generator=generator) - 1) ** 3
            x = ((points + offsets * normals / resolution) / points.new_tensor(self._box.sides)).T
            parts.append(body.lessons(x, member, torch.cat([offsets, normals], 1)))
        context, changes = (torch.cat(each) for each in zip(*parts, strict=True))
        return Lessons(context, changes, squared=False)

    def fitted(self, field: Field, scale: float) -> Fitted:
        """A mesh has no end of points, so the errors against it are at points that the fit has not seen."""
        lost, is_one_cloud = self._solved(scale).lost, self._first.is_cloud and not self._members
        warnings = [f"About {100 * lost:.2g} % of the surface is too thin for the finest grid, and is lost."] * (
            lost > 0.01
        )
        if self._first.is_closed and field.network.body.settings["trimmed"]:
            warnings.append("Parts of it cut through each other, so it is open along the cuts. Export it as a solid.")
        return Fitted(field, self._withheld(scale) if is_one_cloud else None, warnings)

    @cached_property
    def _checks(self) -> list[Array]:
        return [part.random_points(_CHECKS, 1) for part in self._parts.values()]

    def _pyramid(self, samplers: list[Sampler], scale: float) -> Pyramid:
        return Pyramid(
            samplers,
            self._box.sides.tolist(),
            min(self._resolution / scale**0.5, self._finest),
            _STEP * scale,
            self._run,
            detail=scale <= 1.5 and not self._first.is_cloud,
        )

    def _body(self, pyramid: Pyramid, trimmed: bool, colours: Colours | None, decoded: bool) -> ShapeBody:
        weights, settings = pyramid.weights(trimmed=trimmed, colours=colours)
        width = 5 * settings["members"] + 3 * settings["coloured"]
        head = {"head.weight": torch.eye(width), "head.bias": torch.zeros(width)}
        return self._run.new_body(ShapeBody, weights | head, **settings, decoded=decoded)

    def _colours(self, pyramid: Pyramid) -> Colours | None:
        if not self._first.has_colours:
            return None
        points, colours = self._first.coloured_points(int(min(4 * self._samplers[0].area * pyramid.resolution**2, 2e6)))
        return Colours(
            *(
                torch.tensor(each.T, dtype=torch.float32).contiguous().to(self._run.device)
                for each in (self._into[0] @ points, colours)
            )
        )

    def _withheld(self, scale: float) -> Errors:
        """From a solve around some points of a cloud, without them."""
        cloud, into = self._first.surface, self._into[0]
        assert isinstance(cloud, Discs)
        count, rng = len(cloud.vertices), np.random.default_rng(self._run.seed)
        held = rng.choice(count, int(np.clip(count // 20, 1, _MOST_WITHHELD)), replace=False)
        reach = KDTree(cloud.vertices[held]).query(cloud.vertices)[0]
        rest = np.setdiff1d(np.argsort(reach)[: _AROUND * len(held)], held)
        around = replace(cloud[rest], radii=cloud.radii[rest] * 1.3)  # They close the gaps.
        pyramid = self._pyramid([Sampler(around, into, self._run.device)], scale)
        found = self._body(pyramid, False, None, False)(
            torch.from_numpy(into @ cloud.vertices[held] / self._box.sides).T
        )
        return {
            "surface": figures_of(found[:, 1].abs().double().numpy() * self._box.length / pyramid.resolution, self.unit)
        }


def _reach_of(shape: Shape) -> Array:
    """Its bounds, with all of a cloud's discs, also when they are widened."""
    if not isinstance(cloud := shape.surface, Discs):
        return shape.bounds()
    spans = 1.2 * cloud.radii[:, None] * np.sqrt((1 - cloud.normals**2).clip(min=0))
    return np.array([(cloud.vertices - spans).min(axis=0), (cloud.vertices + spans).max(axis=0)])
