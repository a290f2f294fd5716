"""The `.sinr` format: safetensors arrays, with JSON in the metadata. docs/formats.md describes it."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import torch

from sinr_viewer.errors import InputError
from sinr_viewer.files import PathLike, readable, replacing, writable
from sinr_viewer.geometry import Array, FieldType, Latent, Transform
from sinr_viewer.model.bodies import BODIES, Body
from sinr_viewer.model.devices import choose_device
from sinr_viewer.model.encoder import Encoder
from sinr_viewer.model.field import About, Field, Picture
from sinr_viewer.model.network import Channel, Network
from sinr_viewer.model.picture_encoder import PictureEncoder
from sinr_viewer.model.support import Support

FORMAT_VERSION = 2
DEMOS = ("bunny", "flow", "dimetrodon", "motorcycle", "types", "family")
DEMO_FOLDER = Path(__file__).parent.parent / "assets" / "models"


def locate(source: PathLike) -> Path:
    """The file of a demo's name or of a path."""
    path = Path(source).expanduser()
    if isinstance(source, str) and source.lower() in DEMOS:
        return DEMO_FOLDER / f"{source.lower()}.sinr"
    if not path.suffix and len(path.parts) <= 1 and not path.is_file():
        raise InputError(f"'{source}' is neither a demo nor a file. The demos are: {', '.join(DEMOS)}.")
    return readable(path)


def load(source: PathLike, *, device: str | torch.device | None = None) -> Field:
    """Open a demo by its name, or a `.sinr` file. Nothing in the file is run as code."""
    path, chosen = locate(source), choose_device(device)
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
            return _decode(header, arrays, chosen)
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: is a damaged .sinr file ({type(error).__name__}: {cause}).") from error
    raise InputError(
        f"{path}: has the newer format version {header['version']}, and this sinr-viewer reads up to "
        f"version {FORMAT_VERSION}. Upgrade sinr-viewer to open it."
    )


def save(field: Field, path: PathLike) -> None:
    network = field.network
    header: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "about": dataclasses.asdict(field.about),
        "channels": [{"name": name, **dataclasses.asdict(channel)} for name, channel in field.channels.items()],
        "latents": [
            {
                "name": name,
                "frame": latent.frame.tolist(),
                "origin": latent.origin.tolist(),
                "scalars": latent.scalars.tolist(),
            }
            for name, latent in [(field.about.name, field.latent), *field.members.items()]
        ],
        "support": {"shape": field.support.mask.shape, "box": _encode_map(field.support.box)},
        "networks": {
            "field": {
                "kind": network.body.kind,
                "settings": network.body.settings,
                "inputs": _encode_map(network.inputs),
                "outputs": _encode_map(network.outputs),
            }
        },
        "pictures": len(field.pictures),
    }
    arrays = {"support": np.packbits(field.support.mask)}
    arrays |= {f"field/{name}": _narrowed(value.numpy()) for name, value in network.body.state_dict().items()}
    if field.encoder is not None:
        header["networks"]["encoder"] = {"kind": field.encoder.kind, "settings": field.encoder.settings}
        arrays |= {
            f"encoder/{name}": value.float().contiguous().numpy() for name, value in field.encoder.state_dict().items()
        }
    arrays |= {f"field.mask/{level}": np.packbits(mask.numpy()) for level, mask in network.body.masks().items()}
    arrays |= {f"picture/{i}": np.ascontiguousarray(picture.pixels) for i, picture in enumerate(field.pictures)}
    with replacing(writable(path, [".sinr"])) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, {"sinr": json.dumps(header)}))


def _narrowed(weights: Array) -> Array:
    """float16 where that loses nothing: a fit rounds its feature grids so."""
    with np.errstate(over="ignore"):
        half = weights.astype(np.float16)
    return np.ascontiguousarray(half if np.array_equal(half, weights) else weights)


def _encode_map(transform: Transform) -> dict[str, Any]:
    return {"matrix": transform.matrix.tolist(), "translation": transform.translation.tolist()}


def _unpacked(bits: Array, shape: list[int]) -> Array:
    if min(shape) < 1 or len(bits) != -(-math.prod(shape) // 8):
        raise ValueError("a mask does not have its stated size")
    return np.unpackbits(bits, count=math.prod(shape)).view(bool).reshape(shape)


def _decode(header: dict[str, Any], arrays: dict[str, Array], device: torch.device) -> Field:
    stored = header["networks"]["field"]
    channels = {
        entry["name"]: Channel(
            FieldType(**entry["type"]), **{k: v for k, v in entry.items() if k not in ("name", "type")}
        )
        for entry in header["channels"]
    }
    span = header["about"]["time_range"]
    about = About(**header["about"] | {"time_range": span and (float(span[0]), float(span[1]))})
    (_, latent), *members = ((z["name"], Latent(z["frame"], z["origin"], z["scalars"])) for z in header["latents"])
    support = Support(_unpacked(arrays["support"], header["support"]["shape"]), Transform(**header["support"]["box"]))
    inputs, outputs = Transform(**stored["inputs"]), Transform(**stored["outputs"])
    network = Network(_decode_body(stored, arrays), inputs, outputs, channels)
    pictures = tuple(Picture(arrays[f"picture/{index}"]) for index in range(header["pictures"]))
    dims = {latent.dim, support.mask.ndim, support.box.dim, *(c.type.dim for c in channels.values())}
    sizes = {
        outputs.dim,
        network.body.head.out_features / max(len(members), 1),
        sum(c.type.size for c in channels.values()),
    }
    if dims not in ({2}, {3}) or len(sizes) != 1 or inputs.dim != latent.dim + bool(span):
        raise ValueError("its parts disagree in size")
    field = Field(
        network, latent, support, about, pictures, torch.device("cpu"), dict(members), _decode_encoder(header, arrays)
    )
    field(latent.origin[None])  # Whatever else does not fit together fails here, and not in a window.
    return field.to(device)


def _decode_encoder(header: dict[str, Any], arrays: dict[str, Array]) -> Encoder | PictureEncoder | None:
    if "encoder" not in header["networks"]:
        return None
    stored = header["networks"]["encoder"]
    encoder: Encoder | PictureEncoder
    if stored["kind"] == PictureEncoder.kind:
        encoder, dtype = PictureEncoder(size=stored["settings"]["size"]), torch.float32
    else:
        with torch.device("meta"):
            encoder, dtype = Encoder(**stored["settings"]), torch.float64
    weights = {name: torch.tensor(arrays[f"encoder/{name}"], dtype=dtype) for name in encoder.state_dict()}
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise ValueError("its encoder's weights are not finite")
    encoder.load_state_dict(weights, assign=True)
    return encoder.requires_grad_(False).eval()


def _decode_body(stored: dict[str, Any], arrays: dict[str, Array]) -> Body:
    settings = dict(stored["settings"])
    weights = {
        name.removeprefix("field/"): torch.from_numpy(array.astype(np.float32))
        for name, array in arrays.items()
        if name.startswith("field/")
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
        body = BODIES[stored["kind"]](**settings, **({"masks": masks} if masks else {}))
    body.load_state_dict(weights, assign=True)
    return body
