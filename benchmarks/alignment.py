"""Scans, the encoder and a family: `scripts/bench alignment [scans peer strangers encoder family]`. It reads SINR_DATA.

`peer` needs Debian's libusb-1.0-0.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from table import Table
from timing import side_by_side

import sinr_viewer as sv
from sinr_viewer.data import read_points

DATA = Path(os.environ.get("SINR_DATA", "."))
MESHES = DATA / "meshes"
# Stanford's own registration: t, and q as (x, y, z, w).
REGISTRATIONS = {
    "bun045": ((-0.0520211, -0.000383981, -0.0109223), (0.00548449, -0.294635, -0.0038555, 0.955586)),
    "bun180": ((0.000116991, 2.47732e-05, -4.6283e-05), (-0.00215148, 0.999996, -0.0015001, 0.000892527)),
    "chin": ((0.00435102, 0.0882863, -0.108853), (-0.441019, 0.213083, 0.00705734, 0.871807)),
}


def registered(name):
    shift, turn = REGISTRATIONS[name]
    return Rotation.from_quat(turn).inv().apply(read_points(DATA / f"scans/{name}.ply", 3)) + shift


def error_in_mm(bunny, true, rng, *, scale=False, mirror=False, clutter=False):
    factors = 10 ** (rng.uniform(-3, 3) * scale) * np.array([-1 if mirror else 1, 1, 1])
    g = sv.Transform(Rotation.random(random_state=rng).as_matrix() * factors, rng.normal(size=3) * factors * 10)
    stray = rng.uniform(true.min(axis=0), true.max(axis=0), (clutter * len(true) // 4, 3))
    try:
        found = sv.align(bunny, g @ np.r_[true, stray], scale=scale, mirror=mirror)
    except sv.NoMatch:
        return np.inf
    return 1e3 * np.sqrt((((found.inverse() @ g) @ true - true) ** 2).sum(axis=1).mean())


def scans(table, poses):
    bunny, rng = sv.load("bunny"), np.random.default_rng(0)
    cases = {
        "rigid": {},
        "of unknown scale": {"scale": True},
        "mirrored": {"mirror": True},
        "with a fifth as clutter": {"clutter": True},
    }
    for case, options in cases.items():
        errors = [
            error_in_mm(bunny, true, rng, **options) for true in map(registered, REGISTRATIONS) for _ in range(poses)
        ]
        table.row(
            f"three scans, {case}, {poses} poses each: the pose error",
            f"median {np.median(errors):.2f} mm, worst {max(errors):.2f} mm",
        )


def peer(table, _):
    import open3d

    steps, bunny, voxel = open3d.pipelines.registration, sv.load("bunny"), 0.005
    whole = trimesh.load_mesh(MESHES / "bun_zipper.ply").vertices

    def theirs(points):
        clouds = [open3d.geometry.PointCloud(open3d.utility.Vector3dVector(each)) for each in (points, whole)]
        coarse, near = [cloud.voxel_down_sample(voxel) for cloud in clouds], open3d.geometry.KDTreeSearchParamHybrid
        for cloud in (*coarse, clouds[1]):
            cloud.estimate_normals(near(2 * voxel, 30))
        features = [steps.compute_fpfh_feature(cloud, near(5 * voxel, 100)) for cloud in coarse]
        checks = [
            steps.CorrespondenceCheckerBasedOnEdgeLength(0.9),
            steps.CorrespondenceCheckerBasedOnDistance(1.5 * voxel),
        ]
        start = steps.registration_ransac_based_on_feature_matching(
            *coarse, *features, True, 1.5 * voxel, checkers=checks
        )
        steps.registration_icp(*clouds, 0.4 * voxel, start.transformation, steps.TransformationEstimationPointToPlane())

    for name in REGISTRATIONS:
        points = sv.Transform.rotate_degrees(70, -40, 130) @ registered(name)
        ours, other = side_by_side(lambda p=points: sv.align(bunny, p), lambda p=points: theirs(p))
        table.row(
            f"`{name}`: the time, beside Open3D's FPFH, RANSAC and ICP",
            f"{ours:.2f} s against {other:.2f} s: {ours / other:.1f} ×",
        )


def strangers(table, _):
    clouds = [trimesh.load_mesh(MESHES / name).sample(20_000) for name in ("teapot.stl", "spot_quadrangulated.obj")]
    clouds.append(np.random.default_rng(0).random((20_000, 3)) * [1, 1, 0])
    refused = 0
    for cloud, scale in ((cloud, scale) for cloud in clouds for scale in (False, True)):
        try:
            sv.align(sv.load("bunny"), cloud / np.ptp(cloud, axis=0).max() * 0.156, scale=scale)
        except sv.NoMatch:
            refused += 1
    table.row("the teapot, spot and a flat patch, with and without `scale`: no match", f"{refused} of 6")


def encoder(table, _):
    bunny, mesh, angles, gaps = sv.load("bunny"), trimesh.load_mesh(MESHES / "bun_zipper.ply"), [], []
    g = sv.Transform(Rotation.random(random_state=0).as_matrix() * [-30, 30, 30], [1, 2, 3])
    for seed in range(50):
        z = bunny.encode(cloud := trimesh.sample.sample_surface(mesh, 1024, seed=seed)[0]).latent
        angles.append(np.degrees(np.arccos(min((np.trace(z.frame) / z.to_world.mean_scale - 1) / 2, 1))))
        moved, expected = (each.to_world.homogeneous() for each in (bunny.encode(g @ cloud[::-1]).latent, g @ z))
        gaps.append(abs(moved - expected).max() / abs(expected).max())
    table.row(
        "the encoder on 1,024 fresh points of the bunny: the frame's error",
        f"median {np.median(angles):.2f}°, worst {max(angles):.2f}°",
    )
    table.row("its z of a transformed and shuffled cloud, against the transformed z", f"{max(gaps):.0e}")


def family(table, _):
    field = sv.fit(
        [MESHES / name for name in ("bun_zipper.ply", "spot_quadrangulated.obj", "fandisk.off")],
        family=True,
    )
    for name in field.members:
        table.row(
            f"a family of three: the Chamfer distance of `{name}`",
            f"{field.about.fit.final[f'{name}, surface']['chamfer']:.1e}",
        )
    areas = [sv.surface(field.blend(weights), 128).area for weights in np.eye(3)]
    for a, b in ((0, 1), (0, 2), (1, 2)):
        mesh = sv.surface(field.blend(np.eye(3)[a] + np.eye(3)[b]), 128)
        largest = max(
            piece.area
            for piece in trimesh.Trimesh(mesh.vertices, mesh.faces).split(only_watertight=False, repair=False)
        )
        shares = (
            f"{largest / mesh.area:.1%} of its area, {largest / min(areas[a], areas[b]):.2f} × the smaller member's"
        )
        table.row(f"the largest piece of the half-way blend of members {a + 1} and {b + 1}", shares)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scans, peer, strangers, encoder, family)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--poses", type=int, default=20)
    arguments, rows = parser.parse_args(), Table("what", "measured")
    for name in arguments.parts:
        parts[name](rows, arguments.poses)
