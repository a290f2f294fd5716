"""Whole numbers as few bytes. Most are small, so each one's low byte comes first, and the higher ones after."""

import lzma
import math
from collections.abc import Sequence

import numpy as np

from sinr_viewer.geometry import Array

_MOST_NUMBERS = 1 << 29


def coded(numbers: Array) -> Array:
    """0, −1, 1, −2, … become 0, 1, 2, 3, …, and LZMA does the rest."""
    folded = (numbers.astype("<i4").ravel() << 1 ^ numbers.astype("<i4").ravel() >> 31).astype("<i4")
    width = max((int(folded.view("<u4").max(initial=0)).bit_length() + 7) // 8, 1)
    planes = folded.view(np.uint8).reshape(-1, 4)[:, :width].T.tobytes()
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 6 if len(planes) < 4e6 else 1, "lc": 0, "pb": 0}]
    return np.frombuffer(lzma.compress(planes, filters=filters), np.uint8)


def decoded(content: Array, shape: Sequence[int]) -> Array:
    """As int32."""
    if not 0 <= (count := math.prod(shape)) <= _MOST_NUMBERS:
        raise ValueError("an array claims an impossible size")
    reader = lzma.LZMADecompressor(memlimit=1 << 28)
    planes = np.frombuffer(reader.decompress(content.tobytes(), 4 * count + 1), np.uint8)
    if not reader.eof or (count and (len(planes) % count or not len(planes))):
        raise ValueError("an array does not have its stated size")
    folded = np.zeros(count, np.uint32)
    for index, plane in enumerate(planes.reshape(-1, count) if count else ()):
        folded |= plane.astype(np.uint32) << 8 * index
    return ((folded >> 1).view(np.int32) ^ -(folded & 1).view(np.int32)).reshape(shape)
