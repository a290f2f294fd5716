"""Reading `.sinr` files of every format version."""

import dataclasses
import json
import lzma
import math
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import torch

from sinr_viewer.domains.curved.base import CurvedSurface
from sinr_viewer.domains.curved.globe import GlobeGrid
from sinr_viewer.domains.curved.mesh import MeshSurface
from sinr_viewer.domains.curved.support import SurfaceSupport
from sinr_viewer.domains.support import SPLIT, Mask, Support
from sinr_viewer.errors import InputError
from sinr_viewer.fields.about import About, EncoderReport, FitReport, Picture, Voxels
from sinr_viewer.fields.channels import Channel
from sinr_viewer.fields.coding import decoded
from sinr_viewer.fields.devices import choose_device
from sinr_viewer.fields.encoders.clouds import Encoder
from sinr_viewer.fields.encoders.pictures import PictureEncoder
from sinr_viewer.fields.forecasting.forecaster import Forecaster
from sinr_viewer.fields.networks.bodies import Body, PaperBody, SineBody
from sinr_viewer.fields.networks.network import Network
from sinr_viewer.fields.networks.open_body import OpenBody
from sinr_viewer.fields.networks.patch_body import PatchBody
from sinr_viewer.fields.networks.shape_body import ShapeBody
from sinr_viewer.fields.networks.spline_body import SplineBody
from sinr_viewer.fields.networks.trained_grids import CurlBody, GridBody
from sinr_viewer.fields.neural import Field
from sinr_viewer.fields.saving import FORMAT_VERSION
from sinr_viewer.fields.surface_field import SurfaceField
from sinr_viewer.files import KnownFile
from sinr_viewer.geometry import Array, FieldType, Latent, Transform
from sinr_viewer.geometry.plane import Plane

_BODIES: dict[str, type[Body]] = {
    body.kind: body for body in (SplineBody, ShapeBody, SineBody, PaperBody, GridBody, CurlBody, PatchBody, OpenBody)
}


def read_field(path: Path, device: str | torch.device | None) -> Field:
    chosen = choose_device(device)
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            text = (file.metadata() or {}).get("sinr")
            arrays = {name: file.get_tensor(name) for name in file.keys()} if text else {}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        raise InputError(f"{path}: is not a .sinr file, or is truncated ({error}).") from error
    if not text:
        raise InputError(f"{path}: is not a .sinr file: it holds safetensors weights of something else.")
    try:
        header = json.loads(text)
        newer = header["version"] > FORMAT_VERSION
        if not newer:
            return _decode(header, arrays, path.resolve().parent, chosen)
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError, zlib.error, lzma.LZMAError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: is a damaged .sinr file ({type(error).__name__}: {cause}).") from error
    raise InputError(
        f"{path}: has the newer format version {header['version']}, and this sinr-viewer reads up to "
        f"version {FORMAT_VERSION}. Upgrade sinr-viewer to open it."
    )


def _decode_about(stored: dict[str, Any], version: int, folder: Path) -> About:
    span, plane = stored["time_range"], stored.get("plane")
    files: dict[str, Any] = {
        key: tuple(KnownFile.decoded(file, folder) for file in stored.get(key, ())) for key in ("inputs", "frames")
    }
    if version < 3:  # Such a field is named after its data: a file, or the first of a series.
        first, is_series = re.subn(r" and \d+ more$", "", stored["name"])
        name = re.sub(r"\d+(?=.*\.)", "*", first) if is_series else first
        files["inputs"] = (KnownFile(folder / Path(name).name, ""),) * ("." in name)
        for figures in (each for kind in ("withheld", "final") for each in stored["fit"].get(kind, {}).values()):
            figures |= {"rms_over_size": figures.pop("relative_rms")} if "relative_rms" in figures else {}
    typed: dict[str, Any] = {
        "time_range": span and (float(span[0]), float(span[1])),
        "plane": plane and Plane(**plane),
        "voxels": (voxels := stored.get("voxels")) and Voxels(tuple(voxels["shape"]), tuple(voxels["affine"])),
        "labels": tuple(map(tuple, stored.get("labels", ()))),
        "fit": FitReport(**stored["fit"] | {"encoder": EncoderReport(**stored["fit"].get("encoder", {}))}),
    }
    return About(**stored | typed | files)


def _decode_support(stored: dict[str, Any], arrays: dict[str, Array], about: About) -> Support:
    box = Transform(**stored["box"])
    if "masks" not in stored:  # Up to version 2, one plain mask serves all times.
        return Support(Mask(_unpacked(arrays["support"], stored["shape"])), box, about.time_range or ())
    masks = []
    for index, entry in enumerate(stored["masks"]):
        keys = [arrays[f"support/{index}/{level}"] for level in range(entry["levels"])]
        sizes = [math.prod(entry["shape"]), *(len(level) * SPLIT**box.dim for level in keys)]
        packed = zlib.decompressobj().decompress(arrays[f"support/{index}"].tobytes(), sum(sizes) // 8 + 2)
        cells, *blocks = np.split(_unpacked(np.frombuffer(packed, np.uint8), [sum(sizes)]), np.cumsum(sizes)[:-1])
        finer = tuple((level, bits.reshape(len(level), -1)) for level, bits in zip(keys, blocks, strict=True))
        masks.append(Mask(cells.reshape(entry["shape"]), finer))

    def support(entry: dict[str, Any]) -> Support:
        each = tuple(masks[index] for index in entry["mask_of_time"])
        return Support(masks[entry["mask"]], box, tuple(entry["times"]), each)

    narrower = {name: support(entry) for name, entry in stored["channels"].items()}
    return dataclasses.replace(support(stored), narrower=narrower)


def _unpacked(bits: Array, shape: list[int]) -> Array:
    if min(shape) < 1 or len(bits) != -(-math.prod(shape) // 8):
        raise ValueError("a mask does not have its stated size")
    return np.unpackbits(bits, count=math.prod(shape)).view(bool).reshape(shape)


def _decode(header: dict[str, Any], arrays: dict[str, Array], folder: Path, device: torch.device) -> Field:
    stored = header["networks"]["field"]
    channels = {
        entry["name"]: Channel(
            FieldType(**entry["type"]), **{k: v for k, v in entry.items() if k not in ("name", "type")}
        )
        for entry in header["channels"]
    }
    about = _decode_about(header["about"], header["version"], folder)
    (_, latent), *members = ((z["name"], Latent(z["frame"], z["origin"], z["scalars"])) for z in header["latents"])
    support = _decode_support(header["support"], arrays, about)
    if surface := _decode_surface(header["surface"], arrays) if "surface" in header else None:
        about, support = dataclasses.replace(about, surface=surface), SurfaceSupport.of(support, surface)
    more = {"patches": surface.patches} if isinstance(surface, MeshSurface) else {}
    inputs, outputs = Transform(**stored["inputs"]), Transform(**stored["outputs"])
    limits = np.reshape(stored["limits"], (2, outputs.dim)).astype(float) if stored.get("limits") else None
    network = Network(_decode_body(stored, arrays, header.get("coded", {}), more), inputs, outputs, channels, limits)
    pictures = tuple(Picture(arrays[f"picture/{index}"], embedded=True) for index in range(header["pictures"]))
    places = surface.node_places.shape[1] if surface else latent.dim
    dims = {
        latent.dim,
        support.box.dim,
        *([] if surface else [support.mask.ndim, *(c.type.dim for c in channels.values())]),
    }
    sizes = {
        outputs.dim,
        network.body.head.out_features / max(len(members), 1),
        sum(c.type.size for c in channels.values()),
    }
    if dims not in ({2}, {3}) or len(sizes) != 1 or inputs.dim != places + bool(about.time_range):
        raise ValueError("its parts disagree in size")
    field = (SurfaceField if surface else Field)(
        network, latent, support, about, pictures, torch.device("cpu"), dict(members), _decode_encoder(header, arrays)
    )
    field.covers(latent.origin[None])
    field(latent.origin[None])  # Whatever else does not fit together fails here, and not in a window.
    return field.to(device)


def _decode_surface(stored: dict[str, Any], arrays: dict[str, Array]) -> CurvedSurface:
    own: dict[str, Any] = {
        name.removeprefix("surface/"): a.astype(float) for name, a in arrays.items() if name.startswith("surface/")
    }
    if not all(np.isfinite(array).all() for array in own.values()):
        raise ValueError("its surface is not finite")
    own |= {flag: bool(stored[flag]) for flag in ("is_globe", "two_sided")}
    if stored["kind"] == GlobeGrid.kind:
        return GlobeGrid(**own)
    own["faces"] = decoded(arrays["surface/faces"], (stored["faces"], 3)).cumsum(axis=0)
    return MeshSurface(**own)


def _decode_encoder(header: dict[str, Any], arrays: dict[str, Array]) -> Encoder | PictureEncoder | Forecaster | None:
    if "encoder" not in header["networks"]:
        return None
    stored = header["networks"]["encoder"]
    encoder: Encoder | PictureEncoder | Forecaster
    if stored["kind"] == Forecaster.kind:
        encoder, dtype = Forecaster(**stored["settings"]), torch.float32
    elif stored["kind"] == PictureEncoder.kind:
        encoder, dtype = PictureEncoder(size=stored["settings"]["size"]), torch.float32
    else:
        with torch.device("meta"):
            encoder, dtype = Encoder(**stored["settings"]), torch.float64
    weights = {name: torch.tensor(arrays[f"encoder/{name}"], dtype=dtype) for name in encoder.state_dict()}
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise ValueError("its encoder's weights are not finite")
    encoder.load_state_dict(weights, assign=True)
    return encoder.requires_grad_(False).eval()


def _decode_body(
    stored: dict[str, Any], arrays: dict[str, Array], coded: dict[str, list[int]], more: dict[str, Any]
) -> Body:
    settings = stored["settings"] | more
    own = {name.removeprefix("field/"): array for name, array in arrays.items() if name.startswith("field/")}
    weights = {
        name: torch.from_numpy(decoded(array, coded[name]) if name in coded else array.astype(np.float32))
        for name, array in own.items()
    }
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise ValueError("its weights are not finite")
    masks = {
        level: torch.from_numpy(_unpacked(arrays[f"field.mask/{level}"], [count + 1 for count in cells]))
        for level, cells in enumerate(settings.get("levels", []))
        if f"field.mask/{level}" in arrays
    }
    # On the meta device, a header that claims huge layers allocates nothing before its shapes are checked.
    with torch.device("meta"):
        body = _BODIES[stored["kind"]](**settings, **({"masks": masks} if masks else {}))
    table = weights.pop("table", None)  # It was trained further, and is no longer what the codes give.
    body.load_state_dict(weights, assign=True)
    body.requires_grad_(False).prepare()
    if table is not None:
        body.thaw()
        body.load_state_dict({"table": table}, strict=False)
    return body
