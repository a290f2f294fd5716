"""What a fit has to own up to, in plain words."""

from collections.abc import Iterator

import numpy as np

from sinr_viewer.data import Dataset
from sinr_viewer.fields import Errors
from sinr_viewer.fitting.training import Fitted

_LOST = 0.01  # Of the diagonal.
_LOOSE = 0.1  # Of the variation. Interpolation meets its data exactly.


def verdicts_on(data: Dataset, errors: Errors, fitted: Fitted) -> Iterator[str]:
    """From its errors on the training data."""
    if data.is_shape:
        if (figures := errors["surface"]).get("max", 0) > _LOST * np.linalg.norm(np.ptp(data.bounds(), axis=0)):
            gap = f"{figures['max']:.2g} {figures['unit']}".strip()
            yield f"Part of {data.about.name} is lost: some of it lies {gap} from the fitted surface."
        return
    for name, figures in errors.items():
        if (share := figures["relative_rms"]) >= 1:
            yield f"The fit of {name} is no better than a constant."
        elif share > _LOOSE and not fitted.smoothing:
            yield f"The fit of {name} is worse than plain interpolation: it is off by {share:.0%} of the variation."
