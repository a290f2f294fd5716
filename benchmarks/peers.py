"""Default fits beside other tools: `scripts/bench peers [poisson draco compressors]`. It reads SINR_DATA.

Open3D needs Debian's libusb-1.0-0.
"""

import sys

import numpy as np
from fits import BUNNY, DATA, chamfer, kilobytes, timed_fit, triangles_of
from table import Table
from timing import side_by_side

import sinr_viewer as sv
from sinr_viewer.domains.surface import points_on
from sinr_viewer.geometry import TriangleMesh


def poisson():
    import open3d

    def reconstructed(points, normals):
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
        cloud.normals = open3d.utility.Vector3dVector(normals)
        mesh = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(cloud, depth=8)[0]
        return TriangleMesh(np.array(mesh.vertices), np.array(mesh.triangles))

    table, bunny = Table("input", "ours", "Poisson, depth 8", "ratio", "our Chamfer", "Poisson's"), triangles_of(BUNNY)
    points, faces = points_on(bunny, 200_000)
    crosses, normals = bunny.crosses(faces), bunny.vertex_normals()
    cases = {
        "the bunny's file; Poisson gets 200,000 samples": (
            lambda: sv.fit(BUNNY),
            lambda: reconstructed(points, crosses / np.linalg.norm(crosses, axis=1, keepdims=True)),
        ),
        "its vertices, with normals": (
            lambda: sv.fit(bunny.vertices, normals=normals),
            lambda: reconstructed(bunny.vertices, normals),
        ),
    }
    for name, (ours, theirs) in cases.items():
        errors = (f"{chamfer(mesh, bunny):.1e}" for mesh in (sv.surface(ours()), theirs()))
        mine, other = side_by_side(ours, theirs)
        table.row(name, f"{mine:.2f} s", f"{other:.2f} s", f"{mine / other:.2f}", *errors)


def draco():
    import DracoPy

    table, bunny = Table("the bunny", "kB", "Chamfer"), triangles_of(BUNNY)
    for bits in (12, 14):
        content = DracoPy.encode(bunny.vertices, bunny.faces, quantization_bits=bits, compression_level=7)
        back = DracoPy.decode(content)
        error = chamfer(TriangleMesh(back.points.astype(float), back.faces.astype(int)), bunny)
        table.row(f"Draco, {bits} bits", round(len(content) / 1e3), f"{error:.1e}")
    field = sv.fit(BUNNY, size="82kB")
    table.row('`size="82kB"`', kilobytes(field), f"{chamfer(sv.surface(field), bunny):.1e}")


def compressors():
    import pysz
    import pyvista
    import zfpy

    def by_sz(values, bound):
        (config := pysz.szConfig()).errorBoundMode, config.absErrorBound = pysz.szErrorBoundMode.ABS, bound
        content = pysz.sz.compress(values, config)[0]
        return len(content), pysz.sz.decompress(content, values.dtype.type, values.shape)[0]

    def by_zfp(values, bound):
        content = zfpy.compress_numpy(values, tolerance=bound)
        return len(content), zfpy.decompress_numpy(content)

    grid = pyvista.read(path := DATA / "vector_fields/carotid.vtk")
    parts = np.array(grid["vectors"].T.reshape(3, *grid.dimensions[::-1]), order="C")
    timed_fit(path, array="velocity")
    (field, seconds), variation = timed_fit(path, array="velocity"), np.sqrt(grid["vectors"].var(axis=0).sum())
    error, table = field.about.fit.final["velocity"]["relative_rms"], Table("the carotid's vectors", "kB", "RMS error")
    table.row(f"our fit, in {seconds:.2f} s", kilobytes(field), f"{error:.2%}")
    for name, compressed in (("SZ3", by_sz), ("ZFP", by_zfp)):
        for bound in variation * 0.97 ** np.arange(400):  # The loosest that is as exact.
            sizes, backs = zip(*(compressed(part, bound) for part in parts), strict=True)
            if (own := np.sqrt(((np.array(backs) - parts) ** 2).sum(axis=0).mean()) / variation) <= error:
                break
        table.row(name, round(sum(sizes) / 1e3), f"{own:.2%}")


if __name__ == "__main__":
    for part in (poisson, draco, compressors):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
