"""A solve without some of the data. It chooses the prior, and tells how well data that was not seen is predicted."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.data.values import Nature
from sinr_viewer.domains.points import Points
from sinr_viewer.fitting.solving.choosing import best_of, hidden_in, smoothing, supported
from sinr_viewer.fitting.solving.priors import Prior
from sinr_viewer.fitting.solving.problems import AtNodes, AtPoints, Problem
from sinr_viewer.fitting.training import Run
from sinr_viewer.geometry import Array

WITHHELD = 0.05
_MOST_NUMBERS = 500_000  # In the part that priors are tried on.
_EDGY = 0.6  # Data whose error falls to this share once edges are kept has jumps, which smooth splines would ring at.


class Trial:
    """The `table` that the best `prior` gives for a `problem`, which is part of the whole, without what is `hidden`."""

    def __init__(self, whole: Problem, nature: Nature, run: Run) -> None:
        generator, raised = torch.Generator().manual_seed(run.seed), int(whole.coupled)
        part = whole.window(_MOST_NUMBERS // whole.values.shape[1])
        if len(part.values) > (most := max(_MOST_NUMBERS // (part.nodes * part.values.shape[1]), 1)):
            sets = torch.linspace(len(part.values) - 1, 0, most + 1, device=run.device)[:-1].long()
            part = replace(part, values=part.values[sets], trust=part.trust[sets])
        self.problem, self.hidden, steps = part, hidden_in(part, WITHHELD, generator), steps_for(part, run)
        if run.smoothing is not None:
            priors = [smoothing(run.smoothing, 3 + raised)]
        elif nature == "measured":
            priors = [supported(replace(part, trust=part.trust * ~self.hidden), raised, steps, generator)]
        elif nature == "sharp":
            priors = [Prior(2), Prior(1, edges=True), Prior(2, edges=True)]
        else:
            priors = [Prior(2), Prior(3), Prior(1, edges=True)] if isinstance(part, AtNodes) else [Prior(2 + raised)]
        scored = best_of(priors[:1] if run.is_late else priors, part, self.hidden, steps)
        error, self.prior, self.table = scored[0]
        self.has_jumps = error < _EDGY * min((each for each, prior, _ in scored if not prior.edges), default=0)

    def known(self, feature: int) -> Tensor:
        """(B, …): where it has data."""
        return self.problem.trust[:, min(feature, self.problem.trust.shape[1] - 1)] > 0

    def withheld(self, feature: int) -> Tensor:
        return self.hidden[:, 0] & self.known(feature)

    def against_interpolation(self, found: Tensor, features: Array, sides: Array) -> tuple[float, float]:
        """The mean errors of what was `found` and of linear interpolation, at up to 300 withheld places of one set.

        Both are 0 where there are too few to tell. The axes have these `sides`.
        """
        problem, withheld = self.problem, self.withheld(features[0])
        index = int(withheld.flatten(1).sum(1).argmax())
        held, known = (each[index].flatten().cpu().numpy() for each in (withheld, self.known(features[0])))
        if held.sum() < 20 or len(problem.axes) > len(sides):
            return 0, 0
        if isinstance(problem, AtPoints):
            places = problem.places.T.cpu().numpy() * sides
        else:
            places = np.indices(withheld.shape[1:], dtype=np.float32).reshape(len(sides), -1).T
        asked, given = np.flatnonzero(held)[:: held.sum() // 300 + 1], np.flatnonzero(known & ~held)
        ours, truth = (each[index].flatten(1).cpu().numpy()[features].T for each in (found, problem.values))
        theirs = Points(points=places[given].astype(float)).interpolator(truth[given])(places[asked].astype(float))
        errors = (float(np.linalg.norm(each - truth[asked], axis=1).mean()) for each in (ours[asked], theirs))
        return next(errors), next(errors)


def steps_for(problem: Problem, run: Run) -> int:
    """Of conjugate gradients. Small problems can afford more, and scattered values need more."""
    numbers = max(problem.nodes * problem.values.shape[0] * problem.values.shape[1], problem.values.numel())
    usual = 16 if isinstance(problem, AtNodes) else float(np.clip(4e6 / numbers, 12, 60))
    return run.affordable(round(usual * (1 + problem.coupled) * math.sqrt(run.effort)))
