import json
import struct

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from sinr_viewer.data import guards, read, read_points
from sinr_viewer.errors import InputError

BOX = trimesh.creation.box((1, 2, 3))
BALL = trimesh.creation.icosphere(3)


def volume(mesh):
    a, b, c = (mesh.points - mesh.points.mean(axis=0))[mesh.faces.T]
    return np.vecdot(a, np.cross(b, c)).sum() / 6


def text_of(suffix, vertices, faces):
    points = [" ".join(map(repr, vertex)) for vertex in vertices.tolist()]
    polygons = [f"3 {a} {b} {c}" for a, b, c in faces]
    if suffix == "obj":
        return ["# café", *(f"  v\t{p}" for p in points), *(f"f {a}/1 {b}/1 {c}/1" for a, b, c in faces + 1)]
    if suffix == "off":
        return ["OFF", "# café", f"{len(points)} {len(faces)} 0", *points, *polygons]
    if suffix == "stl":
        loops = ["\n".join(f"vertex {points[k]}" for k in face) for face in faces]
        facets = [f"facet normal 0 0 0\nouter loop\n{loop}\nendloop\nendfacet" for loop in loops]
        return ["solid vertex café", *facets, "endsolid café"]
    header = ["ply", "format ascii 1.0", "comment café", f"element vertex {len(points)}"]
    header += [*(f"property float {axis}" for axis in "xyz"), f"element face {len(faces)}"]
    return [*header, "property list uchar int vertex_indices", "end_header", *points, *polygons]


@pytest.mark.parametrize("suffix", ["obj", "off", "stl", "ply"])
@pytest.mark.parametrize(("scale", "shift"), [(0.0123, 1e7), (1e-9, 0)])
def test_text_meshes_keep_every_digit(tmp_path, suffix, scale, shift):
    vertices, path = np.array(BOX.vertices) * scale + shift, tmp_path / f"Box.{suffix.upper()}"
    path.write_bytes(b"\xef\xbb\xbf" + "\r\n".join(text_of(suffix, vertices, BOX.faces)).encode("latin-1"))
    mesh = read(path)
    assert sorted(mesh.points.tolist()) == sorted(vertices.tolist())
    assert volume(mesh) / scale**3 == pytest.approx(6)
    assert (mesh.about.name, mesh.files) == (path.name, (path,))


def test_relative_indices_count_from_their_own_line(tmp_path):
    path = tmp_path / "two.obj"
    path.write_text("".join(f"v 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n" for z in (0, 5)))
    mesh = read(path)
    assert mesh.points[mesh.faces][:, :, 2].tolist() == [[0, 0, 0], [5, 5, 5]]


def test_big_endian_ply_with_mixed_polygons(tmp_path):
    corners = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 3]]
    faces = [[0, 1, 4], [3, 2, 1, 0], [1, 2, 4], [2, 3, 4], [3, 0, 4]]
    header = "\n".join(text_of("ply", np.zeros((5, 3)), np.zeros((5, 3)))[:10]) + "\n"
    body = np.array(corners, ">f4").tobytes() + b"".join(struct.pack(f">B{len(f)}i", len(f), *f) for f in faces)
    (tmp_path / "a.ply").write_bytes(header.replace("ascii", "binary_big_endian").encode() + body)
    assert volume(read(tmp_path / "a.ply")) == pytest.approx(1)
    assert read_points(tmp_path / "a.ply", 3).tolist() == corners


def test_a_scene_graph_places_mirrors_and_scales(tmp_path):
    scene, far = trimesh.Scene(), np.diag([-1e-3, 1e-3, 1e-3, 1])
    far[0, 3] = 1e7
    scene.add_geometry(BOX, transform=far)
    (tmp_path / "a.glb").write_bytes(scene.export(file_type="glb"))
    for name, content in scene.export(file_type="gltf").items():
        (tmp_path / name).write_bytes(content)
    for source in (scene, tmp_path / "a.glb", tmp_path / "model.gltf"):
        mesh = read(source)
        assert volume(mesh) == pytest.approx(6e-9, rel=1e-4)
        assert mesh.points[:, 0].mean() == pytest.approx(1e7, abs=1e-6)
    assert mesh.about.position_unit == "m"


def test_a_gltf_buffer_that_is_no_local_file_is_refused(tmp_path):
    (tmp_path / "a.gltf").write_text(json.dumps({"buffers": [{"uri": "gone.bin", "byteLength": 4}]}))
    with pytest.raises(InputError, match=r"a\.gltf: needs 'gone\.bin'"):
        read(tmp_path / "a.gltf")


@pytest.mark.parametrize("kind", ["ply", "stl", "glb", "off", "stl_ascii", "ply_ascii"])
def test_a_truncated_mesh_is_refused(tmp_path, capfd, kind):
    options = {"file_type": "ply", "encoding": "ascii"} if kind == "ply_ascii" else {"file_type": kind}
    content, path = BALL.export(**options), tmp_path / f"cut.{kind[:3]}"
    content = content.encode() if isinstance(content, str) else content
    for share in (0, 0.001, 0.2, 0.5, 0.99):
        path.write_bytes(content[: int(len(content) * share)])
        with pytest.raises(InputError, match=path.name):
            read(path)
    assert capfd.readouterr() == ("", "")


def test_claims_and_limits_are_checked(tmp_path, monkeypatch):
    (tmp_path / "a.stl").write_bytes(bytes(80) + struct.pack("<I", 4_000_000_000) + bytes(50))
    with pytest.raises(InputError, match="claims 4,000,000,000 triangles, and it holds 1"):
        read(tmp_path / "a.stl")
    monkeypatch.setitem(guards.LIMITS, "triangles", 11)
    with pytest.raises(InputError, match="has 12 triangles, and the limit is 11"):
        read(BOX)


def test_real_meshes(data):
    counts = {"CesiumMilkTruck.glb": 3624, "plate_holes.STL": 1252, "multibody.stl": 32, "rabbit.obj": 1252}
    counts |= {"fixed_top.ply": 4772, "fandisk.off": 14454}
    assert {name: len(read(data / "meshes" / name).faces) for name in counts} == counts
    assert volume(read(data / "meshes/spot_quadrangulated.obj")) == pytest.approx(0.718, abs=2e-3)
    assert len(read(data / "point_clouds/duplicated_pcloud.ply").points) == 4050


def test_the_bunnys_normals_and_discs(data):
    mesh = read(data / "meshes/bun_zipper.ply")
    truth, cloud = trimesh.Trimesh(mesh.points, mesh.faces, process=False), read(mesh.points).surface
    cosines = np.vecdot(cloud.normals, np.array(truth.vertex_normals))
    assert np.mean(cosines < 0) < 5e-4
    assert np.degrees(np.arccos(cosines.clip(max=1))).mean() < 3
    distances, nearest = KDTree(cloud.vertices).query(truth.triangles_center, 6)
    assert (distances < cloud.radii[nearest]).any(axis=1).mean() > 0.995
    assert np.pi * np.sum(cloud.radii**2) < 2.5 * truth.area


def test_separate_and_thin_parts_face_out_and_a_stray_point_is_left_out():
    ball, fine = np.array(BALL.vertices), np.array(trimesh.creation.icosphere(4).vertices)
    cloud = read(np.vstack([ball, fine * [1, 1, 0.08] + 4, [[30, 0, 0]]]) + 1e7)
    assert (np.vecdot(cloud.surface.normals, np.vstack([ball, fine / [1, 1, 0.08]])) > 0).mean() > 0.99
    assert cloud.left_out["stray points"] == 1


@pytest.mark.parametrize("extras", ["", "c", "i", "n", "cn", "in"])
def test_xyz_takes_normals_and_not_colours(tmp_path, extras):
    ball = np.array(BALL.vertices)
    columns = {"c": np.tile([1.0, 0, 0], (len(ball), 1)), "i": ball[:, :1] ** 2, "n": -ball}
    np.savetxt(tmp_path / "a.xyz", np.hstack([ball, *(columns[key] for key in extras)]))
    cloud = read(tmp_path / "a.xyz")
    assert cloud.is_cloud
    assert (np.vecdot(cloud.surface.normals, ball) * (-1 if "n" in extras else 1)).min() > 0.99


def test_points_that_differ_by_rounding_are_one():
    ball = np.array(BALL.vertices) + 0.123
    assert read(np.vstack([ball, np.nextafter(ball, 2)])).left_out["repeated points"] >= len(ball) - 2


@pytest.mark.parametrize("kind", ["obj", "off", "stl", "ply"])
def test_a_mesh_under_a_tables_suffix_is_refused(tmp_path, kind):
    lines = text_of(kind, np.array(BOX.vertices), BOX.faces)
    (tmp_path / "a.xyz").write_text("\n".join(line.strip() for line in lines if "#" not in line), "utf-8")
    with pytest.raises(InputError, match=f"looks like {kind.upper()}"):
        read(tmp_path / "a.xyz")
