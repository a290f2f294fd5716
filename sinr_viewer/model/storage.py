"""The `.sinr` format: safetensors arrays, with JSON in the metadata. docs/formats.md describes it."""

import dataclasses
import json
import math
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import torch

from sinr_viewer.errors import InputError
from sinr_viewer.files import KnownFile, PathLike, readable, replacing, writable
from sinr_viewer.geometry import Array, FieldType, Latent, Transform
from sinr_viewer.geometry.plane import Plane
from sinr_viewer.model.bodies import BODIES, Body
from sinr_viewer.model.devices import choose_device
from sinr_viewer.model.encoder import Encoder
from sinr_viewer.model.field import About, Field, Picture
from sinr_viewer.model.network import Channel, Network
from sinr_viewer.model.picture_encoder import PictureEncoder
from sinr_viewer.model.support import SPLIT, Mask, Support

FORMAT_VERSION = 3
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
            return _decode(header, arrays, path.resolve().parent, chosen)
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError, zlib.error) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: is a damaged .sinr file ({type(error).__name__}: {cause}).") from error
    raise InputError(
        f"{path}: has the newer format version {header['version']}, and this sinr-viewer reads up to "
        f"version {FORMAT_VERSION}. Upgrade sinr-viewer to open it."
    )


def save(field: Field, path: PathLike, *, embed_frames: bool = False) -> None:
    network, path = field.network, writable(path, [".sinr"])
    if embed_frames and len(field.pictures) < len(field.about.frames):
        raise InputError(f"{field.about.name}: its frames are not loaded. Open it with open_item, to embed them.")
    pictures = [picture for picture in field.pictures if embed_frames or picture.embedded]
    support, arrays = _encode_support(field.support)
    header: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "about": _encode_about(field.about, path.resolve().parent),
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
        "support": support,
        "networks": {
            "field": {
                "kind": network.body.kind,
                "settings": network.body.settings,
                "inputs": _encode_map(network.inputs),
                "outputs": _encode_map(network.outputs),
            }
        },
        "pictures": len(pictures),
    }
    arrays |= {f"field/{name}": _narrowed(value.numpy()) for name, value in network.body.state_dict().items()}
    if field.encoder is not None:
        header["networks"]["encoder"] = {"kind": field.encoder.kind, "settings": field.encoder.settings}
        arrays |= {
            f"encoder/{name}": value.float().contiguous().numpy() for name, value in field.encoder.state_dict().items()
        }
    arrays |= {f"field.mask/{level}": np.packbits(mask.numpy()) for level, mask in network.body.masks().items()}
    arrays |= {f"picture/{i}": np.ascontiguousarray(picture.pixels) for i, picture in enumerate(pictures)}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, {"sinr": json.dumps(header)}))


def _encode_about(about: About, folder: Path) -> dict[str, Any]:
    files = {key: [file.encoded(folder) for file in getattr(about, key)] for key in ("inputs", "frames")}
    return dataclasses.asdict(about) | files


def _decode_about(stored: dict[str, Any], version: int, folder: Path) -> About:
    span, plane = stored["time_range"], stored.get("plane")
    files: dict[str, Any] = {
        key: tuple(KnownFile.decoded(file, folder) for file in stored.get(key, ())) for key in ("inputs", "frames")
    }
    if version < 3:  # Such a field is named after its data: a file, or the first of a series.
        first, is_series = re.subn(r" and \d+ more$", "", stored["name"])
        name = re.sub(r"\d+(?=.*\.)", "*", first) if is_series else first
        files["inputs"] = (KnownFile(folder / Path(name).name, ""),) * ("." in name)
    typed: dict[str, Any] = {"time_range": span and (float(span[0]), float(span[1])), "plane": plane and Plane(**plane)}
    return About(**stored | typed | files)


def _encode_support(support: Support) -> tuple[dict[str, Any], dict[str, Array]]:
    """The mask of all times comes first, and then each distinct one of a single time."""
    masks, arrays = list(dict.fromkeys([support.whole, *support.masks])), {}
    for index, mask in enumerate(masks):
        bits = np.concatenate([mask.cells.ravel(), *(blocks.ravel() for _, blocks in mask.finer)])
        arrays[f"support/{index}"] = np.frombuffer(zlib.compress(np.packbits(bits).tobytes()), np.uint8)
        arrays |= {f"support/{index}/{level}": keys.astype(np.int64) for level, (keys, _) in enumerate(mask.finer)}
    header = {
        "box": _encode_map(support.box),
        "masks": [{"shape": mask.cells.shape, "levels": len(mask.finer)} for mask in masks],
        "times": list(support.times),
        "mask_of_time": [masks.index(mask) for mask in support.masks],
    }
    return header, arrays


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
    return Support(masks[0], box, tuple(stored["times"]), tuple(masks[index] for index in stored["mask_of_time"]))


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
    inputs, outputs = Transform(**stored["inputs"]), Transform(**stored["outputs"])
    network = Network(_decode_body(stored, arrays), inputs, outputs, channels)
    pictures = tuple(Picture(arrays[f"picture/{index}"], embedded=True) for index in range(header["pictures"]))
    dims = {latent.dim, support.mask.ndim, support.box.dim, *(c.type.dim for c in channels.values())}
    sizes = {
        outputs.dim,
        network.body.head.out_features / max(len(members), 1),
        sum(c.type.size for c in channels.values()),
    }
    if dims not in ({2}, {3}) or len(sizes) != 1 or inputs.dim != latent.dim + bool(about.time_range):
        raise ValueError("its parts disagree in size")
    field = Field(
        network, latent, support, about, pictures, torch.device("cpu"), dict(members), _decode_encoder(header, arrays)
    )
    field.covers(latent.origin[None])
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
