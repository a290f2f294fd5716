"""NRRD, MetaImage and TIFF, with their spacing, origin and direction."""

import nrrd
import numpy as np
import pytest
import tifffile

import sinr_viewer as sv

PLACED = sv.Transform(sv.Transform.rotate_degrees(10, 20, 70).matrix * [0.5, 1, 3], [10, -20, 5])
WORLD = (PLACED @ np.indices((4, 5, 6))[::-1].reshape(3, -1).T).reshape(4, 5, 6, 3)


def write_nrrd(path, voxels):
    has_parts = voxels.ndim == 4
    header = {
        "space": "left-posterior-superior",
        "space origin": PLACED.translation,
        "space directions": np.r_[np.full((int(has_parts), 3), np.nan), PLACED.matrix.T],
        "kinds": ["vector"] * has_parts + ["domain"] * 3,
    }
    nrrd.write(str(path), voxels, header, index_order="C")


def write_mha(path, voxels):
    header = {
        "ObjectType": ["Image"],
        "NDims": [3],
        "BinaryData": [True],
        "TransformMatrix": (PLACED.matrix / PLACED.sides).T.ravel(),
        "Offset": PLACED.translation,
        "ElementSpacing": PLACED.sides,
        "DimSize": [6, 5, 4],
        "ElementNumberOfChannels": [voxels.size // 120],
        "ElementType": ["MET_DOUBLE"],
        "ElementDataFile": ["LOCAL"],
    }
    text = "".join(f"{key} = {' '.join(map(str, values))}\n" for key, values in header.items())
    path.write_bytes(text.encode() + voxels.tobytes())


@pytest.mark.parametrize("parts", [0, slice(None)])
@pytest.mark.parametrize(("name", "write"), [("a.nrrd", write_nrrd), ("a.mha", write_mha)])
def test_an_oblique_scan_lies_where_it_is(tmp_path, capfd, name, write, parts):
    write(tmp_path / name, WORLD[..., parts])
    data = sv.read(tmp_path / name)
    np.testing.assert_allclose(data.values.squeeze(), data.points[:, parts], atol=1e-5)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-60])
    with pytest.raises(sv.InputError, match=name):
        sv.read(tmp_path / name)
    assert capfd.readouterr() == ("", "")


def test_a_stack_has_imagejs_spacing_times_and_channels(tmp_path):
    voxels = np.random.default_rng(0).random((3, 4, 2, 5, 6), dtype=np.float32)
    metadata = {"axes": "TZCYX", "spacing": 2.0, "unit": "um", "finterval": 0.5}
    tifffile.imwrite(tmp_path / "a.tif", voxels, imagej=True, resolution=(4, 4), metadata=metadata)
    data = sv.read(tmp_path / "a.tif")
    assert (data.bounds()[1].tolist(), data.moments, data.about.position_unit) == ([1.25, 1, 6], (0, 0.5, 1), "µm")
    assert data.as_field()([[0.25, 0.5, 6]], 1.0)["channel 2"] == pytest.approx(voxels[2, 3, 1, 2, 1])


def test_labels_are_a_shape_unless_a_type_is_declared(tmp_path):
    labels = np.zeros((12, 12, 12), dtype=np.uint8)
    labels[1:5, 1:11, 1:11], labels[7:11, 1:11, 1:11] = 1, 2
    tifffile.imwrite(tmp_path / "a.tif", labels)
    shape = sv.read(tmp_path / "a.tif")
    assert (shape.kind, len(np.unique(shape.surface.colours, axis=0))) == ("label volume", 2)
    assert sv.read(tmp_path / "a.tif", types="scalar").values.max() == 2


def test_a_colour_image_keeps_its_colours(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((8, 9, 3), [10, 20, 60], dtype=np.uint8), photometric="rgb")
    image = sv.read(tmp_path / "a.tif")
    assert (image.values[0].tolist(), image.about.y_down) == ([30, 10, 20, 60], True)
