"""Random group elements."""

import numpy as np
from hypothesis import strategies as st

from sinr_viewer import Transform


def numbers(low, high, count):
    return st.lists(st.floats(low, high), min_size=count, max_size=count).map(np.array)


def rotations(dim):
    return numbers(-180, 180, 1 if dim == 2 else 3).map(lambda angles: Transform.rotate_degrees(*angles))


@st.composite
def similarities(draw, dim, decades=2):
    """The paper's group: rotation, mirror, uniform scale and translation."""
    signs = np.array([draw(st.sampled_from([1, -1])), 1, 1][:dim])
    stretch = Transform.scale(signs * 10 ** draw(st.floats(-decades, decades)))
    return Transform.translate(draw(numbers(-10, 10, dim))) @ draw(rotations(dim)) @ stretch


@st.composite
def transforms(draw, dim):
    """Affine maps with a condition number of at most 10."""
    stretch = Transform.scale(10 ** draw(numbers(-0.5, 0.5, dim)))
    return draw(similarities(dim, decades=1)) @ stretch @ draw(rotations(dim))
