"""Geodesics on a triangle mesh, as straight lines in a strip of triangles that is unfolded into the plane.

A search gives a first strip. Wherever the taut line bends round a vertex, and would be shorter on the other side of it,
the strip is moved to that side. Points in the plane are complex numbers.
"""

import cmath
import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

Place = tuple[int, Array]  # A face, and a point inside it.


@dataclass(frozen=True)
class Leg:
    """A geodesic's (N, 3) points, the rotation of space that transports along it, and the edges that it `crossed`."""

    points: Array
    rotation: Array
    crossed: Array = field(default_factory=lambda: np.empty((0, 2), int))


@dataclass(frozen=True, eq=False)
class Geodesics:
    """`neighbours` has the face across each side, or -1. `turns` sums the angles at each inner vertex, or is inf."""

    vertices: Array
    faces: Array
    neighbours: Array
    turns: Array

    def between(self, start: Place, end: Place) -> Leg:
        strip = self._first_strip(start[0], end[0])
        while len(strip) > 1:
            gates = self._gates(strip)
            flat, origin, goal = self._unfolded(gates, start[1], end[1])
            bends = _taut(flat, origin, goal)
            if (shorter := self._rerouted(strip, gates, flat, bends)) == strip:
                shares = _crossings(flat, bends)[:, None]
                left, right = self.vertices[gates].swapaxes(0, 1)
                turn = np.angle((flat[-1, 0] - flat[-1, 1]) / (flat[0, 0] - flat[0, 1]))
                spin = np.array([[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]])
                first, last = self._axes(gates[0], strip[0], -1), self._axes(gates[-1], strip[-1], 1)
                return Leg(np.vstack([start[1], right + shares * (left - right), end[1]]), last @ spin @ first.T, gates)
            strip = shorter
        return Leg(np.array([start[1], end[1]]), np.eye(3))

    @cached_property
    def _graph(self) -> Any:
        faces, sides = np.nonzero(self.neighbours >= 0)
        others, centres = self.neighbours[faces, sides], self.vertices[self.faces].mean(axis=1)
        middles = (self.vertices[self.faces[faces, sides]] + self.vertices[self.faces[faces, (sides + 1) % 3]]) / 2
        lengths = sum(np.linalg.norm(centres[each] - middles, axis=1) for each in (faces, others))
        return coo_array((lengths, (faces, others)), shape=(len(centres),) * 2).tocsr()

    def _first_strip(self, start: int, end: int) -> list[int]:
        towards, strip = dijkstra(self._graph, indices=end, return_predecessors=True)[1], [start]
        while strip[-1] != end:
            strip.append(int(towards[strip[-1]]))
            if strip[-1] < 0:
                raise InputError("Two points of the path lie on parts of the surface that are not connected.")
        return strip

    def _gates(self, strip: list[int]) -> Array:
        """(N, 2): the left and the right vertex of each edge that the strip crosses."""
        gates: list[list[int]] = []
        for one, other in pairwise(self.faces[strip].tolist()):
            gate = [vertex for vertex in one if vertex in other]
            gates.append(gate[::-1] if gates and (gate[0] == gates[-1][1] or gate[1] == gates[-1][0]) else gate)
        return np.array(gates)

    def _unfolded(self, gates: Array, start: Array, end: Array) -> tuple[Array, complex, complex]:
        """The gates, the start and the end in the plane."""
        keeps_left = gates[1:, 0] == gates[:-1, 0]
        ahead = np.vstack([self.vertices[np.where(keeps_left, gates[1:, 1], gates[1:, 0])], end, start])
        left, right = self.vertices[np.r_[gates, gates[:1]]].swapaxes(0, 1)
        across, offsets = left - right, ahead - right
        shapes = (across * offsets).sum(1) - 1j * np.linalg.norm(np.cross(across, offsets), axis=1)
        *steps, last, first = (shapes / (across**2).sum(1)).tolist()
        flat = [(1j, 0j)]
        for step, kept in zip(steps, keeps_left.tolist(), strict=True):
            new = flat[-1][1] + step * (flat[-1][0] - flat[-1][1])
            flat.append((flat[-1][0], new) if kept else (new, flat[-1][1]))
        return np.array(flat), 1j * first.conjugate(), flat[-1][1] + last * (flat[-1][0] - flat[-1][1])

    def _rerouted(
        self, strip: list[int], gates: Array, flat: Array, bends: list[tuple[int, int, complex]]
    ) -> list[int]:
        strip, untouched = list(strip), len(strip)
        for before, (gate, side, place), after in reversed(list(zip(bends, bends[1:], bends[2:], strict=False))):
            vertex, first, last = gates[gate, side], gate, gate
            while first and gates[first - 1, side] == vertex:
                first -= 1
            while last + 1 < len(gates) and gates[last + 1, side] == vertex:
                last += 1
            # The line has half a turn and its bend on the strip's side of the vertex, and the rest on the other.
            bend = abs(cmath.phase((after[2] - place) / (place - before[2])))
            if last + 1 < untouched and self.turns[vertex] - bend < 2 * math.pi - 1e-9:
                strip[first : last + 2] = self._round(vertex, strip[first + 1], strip[first], strip[last + 1])
                untouched = first - 1
        kept: list[int] = []
        for face in strip:  # A step there and back is dropped.
            kept.pop() if kept[-2:-1] == [face] else kept.append(face)
        return kept

    def _round(self, vertex: int, behind: int, start: int, end: int) -> list[int]:
        """The faces about a vertex from `start` to `end`, going away from `behind`."""
        fan = [behind, start]
        while fan[-1] != end:
            corner = self.faces[fan[-1]].tolist().index(vertex)
            one, other = self.neighbours[fan[-1], [corner, corner - 1]].tolist()
            fan.append(other if one == fan[-2] else one)
        return fan[1:]

    def _axes(self, gate: Array, face: int, sense: int) -> Array:
        """Columns: forward, left along the gate, and the normal. `sense` is -1 for the face before the gate."""
        left, right = self.vertices[gate]
        along = (left - right) / np.linalg.norm(left - right)
        normal = np.cross(sense * (self.vertices[self.faces[face]].mean(axis=0) - right), along)
        normal /= np.linalg.norm(normal)
        return np.column_stack([np.cross(along, normal), along, normal])


def _taut(flat: Array, origin: complex, goal: complex) -> list[tuple[int, int, complex]]:
    """The shortest line through the gates, as the gate, the side and the place of each bend, between its two ends."""
    gates, bends, index = [*flat.tolist(), [goal, goal]], [(-1, 0, origin)], 0
    walls: list[tuple[int, complex] | None] = [None, None]  # What narrows the view most, on the left and on the right.
    while index < len(gates):
        apex = bends[-1][2]
        for side, sign in enumerate((1, -1)):
            point, own, opposite = gates[index][side], walls[side], walls[1 - side]
            if point == apex or (own and sign * ((point - apex) * (own[1] - apex).conjugate()).imag > 0):
                continue
            if (
                opposite
                and point != opposite[1]
                and sign * ((point - apex) * (opposite[1] - apex).conjugate()).imag < 0
            ):
                bends.append((opposite[0], 1 - side, opposite[1]))
                index, walls = opposite[0], [None, None]
                break
            walls[side] = index, point
        index += 1
    return [*bends, (len(flat), 0, goal)]


def _crossings(flat: Array, bends: list[tuple[int, int, complex]]) -> Array:
    """Where the line crosses each gate, from 0 at its right end to 1 at its left."""
    shares = np.zeros(len(flat))
    for (first, _, start), (last, _, end) in pairwise(bends):
        left, right = (((flat[first + 1 : last + 1] - start) * np.conj(end - start)).imag).T
        shares[first + 1 : last + 1] = np.divide(right, right - left, out=np.zeros(len(left)), where=right != left)
    for _, side, place in bends[1:-1]:
        shares[flat[:, side] == place] = 1 - side
    return shares.clip(0, 1)
