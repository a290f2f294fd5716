"""How quick frames and the network are here, and so how heavy a mesh may be while it moves."""

import math
import statistics
import time
from collections import deque

_FRAME = 1 / 25  # Seconds. A drag that is slower than this gets a lighter mesh.


class Meter:
    def __init__(self) -> None:
        self.most_faces = math.inf
        self.points_per_second = 0.0
        self._began: float | None = None
        self._faces = 0
        self._frames: deque[float] = deque(maxlen=15)
        self._same_faces = 0

    @property
    def frames_per_second(self) -> float:
        return 1 / statistics.median(self._frames) if len(self._frames) > 2 else 0.0

    def ticked(self, began: float, faces: int) -> None:
        """A tick that began at this time has left a frame with so many faces to draw."""
        if faces != self._faces:  # This frame has an upload in it, so it says nothing of the next.
            self._faces, self._same_faces, self._began = faces, 0, None
        elif self._began is None:
            self._began = began

    def frame_shown(self) -> None:
        if self._began is not None:
            self.record(time.perf_counter() - self._began)
            self._began = None

    def record(self, seconds: float) -> None:
        self._frames.append(seconds)
        self._same_faces += 1
        if self._same_faces >= 2 and self._faces:
            quickest = min(self._frames[-1], self._frames[-2])
            if quickest > 1.25 * _FRAME:
                self.most_faces = self._faces * _FRAME / quickest
            elif quickest < 0.5 * _FRAME:
                self.most_faces = max(self.most_faces, self._faces * _FRAME / quickest)

    def evaluated(self, points: int, seconds: float) -> None:
        if points:
            self.points_per_second = points / seconds
