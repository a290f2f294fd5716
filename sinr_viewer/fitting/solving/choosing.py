"""Choosing a prior by how well it predicts data that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.fitting.solving.priors import Prior
from sinr_viewer.fitting.solving.problems import Problem
from sinr_viewer.geometry import Array

_WIDTHS = 2.0 ** np.arange(-1.5, 3.1, 0.5)  # Of smoothing, in cells.
_FOLDS, _HIDDEN = (2, 12), 0.12  # The fewest and the most random splits, and the share that each hides.
_MOST_NUMBERS = 300_000  # In all of the tables that one cross-validation solves at once.


def hidden_in(problem: Problem, share: float, generator: torch.Generator) -> Tensor:
    """(B, 1, …): about this share of the places that have data, and at least one."""
    draws = torch.rand(problem.trust[:, :1].shape, generator=generator).to(problem.trust.device)
    draws = draws.where(problem.trust[:, :1] > 0, 2)
    return (draws < share) | (draws == draws.min())


def misfits(problem: Problem, table: Tensor) -> Tensor:
    """(B, 1, …): the sizes of the errors."""
    return ((problem.predicted(table) - problem.values) * (problem.trust > 0)).square().sum(1, keepdim=True).sqrt()


def best_of(priors: Sequence[Prior], problem: Problem, hidden: Tensor, steps: int) -> list[tuple[float, Prior, Tensor]]:
    """Each one's mean error on the hidden data, and its table, the best first."""
    rest, tables, start = replace(problem, trust=problem.trust * ~hidden), {}, None
    for prior in priors:
        tables[prior] = rest.solve(prior, steps, start=start)
        start = tables[priors[0]]
    scored = [(float(misfits(problem, table)[hidden].mean()), prior, table) for prior, table in tables.items()]
    return sorted(scored, key=lambda entry: entry[0])


def smoothing(width: float, order: int) -> Prior:
    """Waves that are 2π times this many cells long lose half of their height."""
    return Prior(order, width ** (2 * order))


def supported(problem: Problem, raised: int, steps: int, generator: torch.Generator) -> Prior:
    """As much smoothing as cross-validation supports: of third differences, or of second ones that keeps edges.

    Their orders are `raised` for a potential.
    """
    each = _MOST_NUMBERS // (len(_WIDTHS) * problem.values.shape[1])
    part = problem.window(each // 2)
    count = int(np.clip(each // part.nodes, *_FOLDS))
    sets = torch.arange(count, device=part.values.device) * max(len(part.values) // count, 1) % len(part.values)
    part = replace(part, values=part.values[sets], trust=part.trust[sets])
    hidden = hidden_in(part, _HIDDEN, generator)

    def best(kind: Prior, widths: Array) -> tuple[float, Prior]:
        values, trust, unseen = (torch.cat([one] * len(widths)) for one in (part.values, part.trust, hidden))
        weights = values.new_tensor([smoothing(w, kind.order).weight for w in widths]).repeat_interleave(count)
        table = replace(part, values=values, trust=trust * ~unseen).solve(kind, steps, weights=weights)
        errors = misfits(replace(part, values=values, trust=trust), table) * unseen
        scores = errors.view(len(widths), -1).sum(1).nan_to_num(1e30).cpu().double().numpy()
        width = widths[k := int(scores.argmin())]
        if 0 < k < len(scores) - 1:  # The lowest point of a parabola.
            width *= 2 ** (0.25 * (scores[k - 1] - scores[k + 1]) / (np.diff(scores, 2)[k - 1] + 1e-30))
        return scores[k], replace(smoothing(float(width), kind.order), edges=kind.edges)

    found = best(Prior(3 + raised), _WIDTHS), best(Prior(2 + raised, edges=True), _WIDTHS[:4])
    return min(found, key=lambda entry: entry[0])[1]
