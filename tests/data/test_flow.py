import struct

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from sinr_viewer.data import read
from sinr_viewer.data.readers.images.photographs import read_frame
from sinr_viewer.errors import InputError

GREY = (ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(40, 90)), 2) * 300 + 128).clip(0, 255)
GREY = GREY.astype(np.uint8)
FLOW = np.tile(np.float32([3, 0]), (40, 90, 1))


@pytest.fixture
def files(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "before.png")
    Image.fromarray(np.roll(GREY, 3, axis=1)).convert("RGBA").save(tmp_path / "after.png")
    cv2.writeOpticalFlow(str(tmp_path / "a.flo"), FLOW)
    np.save(tmp_path / "a.npy", FLOW)
    kitti = np.dstack([np.ones((40, 90)), FLOW[..., ::-1] * 64 + 32768]).astype(np.uint16)
    cv2.imwrite(str(tmp_path / "a.png"), kitti)
    return tmp_path


@pytest.mark.parametrize("name", ["a.flo", "a.npy", "a.png"])
def test_a_flow_and_its_frames_in_any_order(files, name):
    flow = read([files / "after.png", files / name, files / "before.png"])
    assert np.array_equal(flow.values, FLOW.reshape(-1, 2))
    assert np.array_equal(flow.pictures[0].pixels[..., 0], GREY)
    assert (flow.about.name, flow.latent.origin.tolist()) == (name, [44.5, 19.5])


def test_two_images_give_an_estimate(files):
    flow = read([files / "before.png", files / "after.png"])
    assert np.median(flow.values, axis=0) == pytest.approx([3, 0], abs=0.1)
    assert "estimate" in flow.kind
    assert "estimate" in flow.notes[0]


def test_frames_of_every_kind(tmp_path):
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(GREY).convert("P").save(tmp_path / "palette.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / "turned.jpg", exif=exif, quality=100)
    for path in tmp_path.iterdir():
        assert np.abs(read_frame(path).astype(int) - GREY[..., None]).max() <= 2


def test_sizes_must_agree(files):
    Image.fromarray(GREY[:30]).save(files / "small.png")
    for other in ("before.png", "a.flo"):
        with pytest.raises(InputError, match=r"small\.png: is 90 × 30 pixels, but .* is 90 × 40"):
            read([files / other, files / "small.png"])


@pytest.mark.parametrize("name", ["a.flo", "a.npy", "a.png", "after.png"])
def test_truncated_files_are_refused_in_silence(files, capfd, name):
    content = (files / name).read_bytes()
    for size in (5, len(content) // 2, len(content) - 20):
        (files / name).write_bytes(content[:size])
        with pytest.raises(InputError, match=name):
            read([files / "before.png", files / name])
    assert capfd.readouterr() == ("", "")


def test_other_bad_flows(files):
    (files / "huge.flo").write_bytes(b"PIEH" + struct.pack("<ii", 10**9, 10**9))
    np.save(files / "none.npy", FLOW * np.nan)
    np.save(files / "objects.npy", np.array([{}]))
    causes = {
        "huge.flo": "claims",
        "none.npy": "no valid vector",
        "objects.npy": "not a .npy",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read(files / name)


def test_real_kitti(data):
    flow = read(data / "optical_flow/kitti/flow_gt.png")
    assert len(flow.points) == 75_453
    assert flow.values.min(axis=0) == pytest.approx([-184.25, -7.17], abs=0.01)
