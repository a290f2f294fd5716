"""Equivariance beside conventional networks, and a streamline that must close."""

import numpy as np
from table import Table

import sinr_viewer as sv

if __name__ == "__main__":
    table, flow = Table("what", "measured"), sv.load("flow")
    worst = max(error for demo in sv.DEMOS for error in sv.check(sv.load(demo))["equivariance"].values())
    table.row("the equivariance error: the largest over all demos, channels and 8 random poses", f"{worst:.0e}")
    for random_poses in (False, True):
        rival = sv.train_conventional(flow, random_poses=random_poses)
        error = sv.equivariance_error(rival, sv.Transform.rotate_degrees(90), time=2.0)["velocity"]
        table.row(f"the same for the flow at 90°, by an {rival.about.name}", f"{error:.2f}")
    points, radii = np.random.default_rng(0).uniform(-1, 1, (5000, 2)), np.array([0.3, 0.6, 0.9])
    for recipe in ("default", "grids"):
        rotation = sv.fit(points, points[:, ::-1] * [-1, 1], recipe=recipe)
        lines = sv.streamlines(rotation, np.outer(radii, [1, 0]), 2 * np.pi * radii)
        gap = (np.linalg.norm(lines[:, -1] - lines[:, 0], axis=1) / radii).max()
        table.row(
            f"a streamline of a fitted rotation (`{recipe}`): its gap after a turn, over its radius", f"{gap:.0e}"
        )
