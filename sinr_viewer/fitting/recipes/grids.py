"""The usual recipe: solve for features on grids, round them, and with a budget train a decoder that reads them."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Protocol, runtime_checkable

from sinr_viewer.data import Dataset, Shape, Values
from sinr_viewer.domains.curved.globe import GlobeGrid
from sinr_viewer.domains.curved.mesh import MeshSurface
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Field
from sinr_viewer.fields.saving import encoded
from sinr_viewer.fitting.curved.globe import SolvedGlobe
from sinr_viewer.fitting.curved.mesh import SolvedMesh
from sinr_viewer.fitting.decoding import DecoderTrainer, Lessons
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.shapes.solution import SolvedShapes
from sinr_viewer.fitting.trading import described, scale_for
from sinr_viewer.fitting.training import Fitted, Run
from sinr_viewer.fitting.values.solution import SolvedValues

_REPORT, _FIGURES, _PATH = 600, 520, 40  # Bytes that are kept for the report, each channel's errors, and each file.


class Solution(Protocol):
    """It can be rounded at any of the `scales`."""

    unit: str
    scales: tuple[float, float]
    has_decoder: bool

    def field(self, scale: float, *, decoded: bool = False) -> Field: ...
    def error(self, field: Field) -> float:
        """The RMS on the training data, quickly."""

    def fitted(self, field: Field, scale: float) -> Fitted: ...


@runtime_checkable
class Decodable(Protocol):
    def lessons(self, field: Field, scale: float) -> Lessons: ...


def solved(parts: dict[str, Dataset], physics: Physics, run: Run) -> Solution:
    """Of one dataset or of a family's members."""
    values = {name: part for name, part in parts.items() if isinstance(part, Values)}
    for data in values.values():
        if isinstance(surface := data.about.surface, GlobeGrid):
            return SolvedGlobe(data, surface, run)
        if isinstance(surface, MeshSurface):
            return SolvedMesh(data, surface, run)
    shapes = {name: part for name, part in parts.items() if isinstance(part, Shape)}
    return SolvedValues(values, physics, run) if values else SolvedShapes(shapes, run)


def wanted_scale(solution: Solution, run: Run, *, decoded: bool = False) -> float:
    """The one at which it has the error or the size that is wanted."""
    scale = max(run.effort**-0.5, solution.scales[0])

    @lru_cache
    def size(scale: float) -> float:
        field = solution.field(scale, decoded=decoded)
        later = _REPORT + _FIGURES * len(field.channels) * max(len(field.members), 1) + _PATH * len(field.about.inputs)
        return len(encoded(field, Path(Path.cwd().anchor))) + later

    if run.tolerance is not None:
        scale = scale_for(
            lambda scale: solution.error(solution.field(scale)), 0.98 * run.tolerance, 0.8, solution.scales
        )
    if run.size is not None and (run.tolerance is None or size(scale) > run.size):
        scale = scale_for(size, run.size, -0.7, solution.scales)
        if size(scale) > run.size:
            name = solution.field(scale).about.name
            raise InputError(f"{name}: its fit cannot be smaller than {described(1.01 * size(scale))}.")
    return scale


def finished(solution: Solution, run: Run) -> Fitted:
    """A decoder is kept only if it lowers the error, within any size."""
    field = solution.field(scale := wanted_scale(solution, run))
    if isinstance(solution, Decodable) and solution.has_decoder and run.has_time_to_train():
        run.tell(field, error := solution.error(field), solution.unit, 0)
        with suppress(InputError):  # The size leaves no room for it.
            own = scale if run.size is None else wanted_scale(solution, run, decoded=True)
            plain = solution.field(own, decoded=True)
            trainer = DecoderTrainer(plain, solution.lessons(plain, own), run, solution.error, solution.unit)
            run.train(trainer)
            field, scale = (trainer.field(), own) if trainer.error() < error else (field, scale)
    run.tell(field, error := solution.error(field), solution.unit, 1, "scoring")
    fitted = solution.fitted(field, scale)
    if run.tolerance is None or error <= run.tolerance:
        return fitted
    cause = "the size" if run.size else "the smoothing; try a smoothing of 0" if fitted.smoothing else "the finest grid"
    warning = f"The RMS error of {error:.3g} is above the tolerance of {run.tolerance:.3g}, because of {cause}."
    return replace(fitted, warnings=[*fitted.warnings, warning])


def grids(data: Dataset, run: Run, physics: Physics) -> Fitted:
    return finished(solved({data.about.name: data}, physics, run), run)
