"""Writing the `.sinr` format: safetensors arrays, with JSON in the metadata. docs/formats.md describes it."""

import dataclasses
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import safetensors
import safetensors.numpy

from sinr_viewer.domains.curved.base import CurvedSurface
from sinr_viewer.domains.support import Support
from sinr_viewer.errors import InputError
from sinr_viewer.fields.about import About
from sinr_viewer.fields.channels import Channel
from sinr_viewer.fields.coding import coded
from sinr_viewer.fields.encoders.clouds import Encoder
from sinr_viewer.fields.encoders.pictures import PictureEncoder
from sinr_viewer.fields.forecasting.forecaster import Forecaster
from sinr_viewer.fields.networks.network import Network
from sinr_viewer.fields.protocol import FieldLike
from sinr_viewer.files import PathLike, replacing, writable
from sinr_viewer.geometry import Array, Latent, Transform

FORMAT_VERSION = 4


class Fitted(FieldLike, Protocol):
    """What a file holds."""

    @property
    def network(self) -> Network: ...

    @property
    def support(self) -> Support: ...

    @property
    def members(self) -> Mapping[str, Latent]: ...

    @property
    def encoder(self) -> Encoder | PictureEncoder | Forecaster | None: ...


def save(field: Fitted, path: PathLike, *, embed_frames: bool = False) -> None:
    content = encoded(field, (path := writable(path, [".sinr"])).resolve().parent, embed_frames=embed_frames)
    with replacing(path) as draft:
        draft.write_bytes(content)


def encoded(field: Fitted, folder: Path, *, embed_frames: bool = False) -> bytes:
    """The content of a file in this folder."""
    network = field.network
    if embed_frames and len(field.pictures) < len(field.about.frames):
        raise InputError(f"{field.about.name}: its frames are not loaded. Open it with open_item, to embed them.")
    pictures = [picture for picture in field.pictures if embed_frames or picture.embedded]
    support, arrays = _encode_support(field.support)
    header: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "about": _encode_about(field.about, folder),
        "channels": [_encode_channel(name, channel) for name, channel in network.channels.items()],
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
                "limits": None if network.limits is None else network.limits.tolist(),
            }
        },
        "pictures": len(pictures),
    }
    weights = {name: value.numpy() for name, value in network.body.state_dict().items()}
    header["coded"] = {name: value.shape for name, value in weights.items() if value.dtype.kind != "f"}
    arrays |= {f"field/{n}": coded(value) if n in header["coded"] else _narrowed(value) for n, value in weights.items()}
    if surface := field.about.surface:
        header["surface"], own = _encode_surface(surface)
        arrays |= own
    if field.encoder is not None:
        header["networks"]["encoder"] = {"kind": field.encoder.kind, "settings": field.encoder.settings}
        arrays |= {
            f"encoder/{name}": _narrowed(value.float().contiguous().numpy())
            for name, value in field.encoder.state_dict().items()
        }
    arrays |= {f"field.mask/{level}": np.packbits(mask.numpy()) for level, mask in network.body.masks().items()}
    arrays |= {f"picture/{i}": np.ascontiguousarray(picture.pixels) for i, picture in enumerate(pictures)}
    return safetensors.numpy.save(arrays, {"sinr": json.dumps(header, separators=(",", ":"))})


def _encode_about(about: About, folder: Path) -> dict[str, Any]:
    files = {key: [file.encoded(folder) for file in getattr(about, key)] for key in ("inputs", "frames")}
    return _without(dataclasses.asdict(dataclasses.replace(about, surface=None)), "surface") | files


def _encode_channel(name: str, channel: Channel) -> dict[str, Any]:
    return {"name": name, **_without(dataclasses.asdict(channel), "along")}


def _without(entries: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in entries.items() if name != key}


def _encode_surface(surface: CurvedSurface) -> tuple[dict[str, Any], dict[str, Array]]:
    """A face's corners are coded as their change from those of the face before."""
    header, arrays = {"kind": surface.kind, "is_globe": surface.is_globe, "two_sided": surface.two_sided}, {}
    for name, array in surface.arrays().items():
        if name == "faces":
            header["faces"], array = len(array), coded(np.diff(array, axis=0, prepend=0))
        elif np.array_equal(single := array.clip(-3e38, 3e38).astype(np.float32), array):
            array = single
        arrays[f"surface/{name}"] = np.ascontiguousarray(array)
    return header, arrays


def _encode_support(support: Support) -> tuple[dict[str, Any], dict[str, Array]]:
    """Each distinct mask is stored once."""
    supports = [support, *support.narrower.values()]
    masks, arrays = list(dict.fromkeys(mask for each in supports for mask in (each.whole, *each.masks))), {}
    for index, mask in enumerate(masks):
        bits = np.concatenate([mask.cells.ravel(), *(blocks.ravel() for _, blocks in mask.finer)])
        arrays[f"support/{index}"] = np.frombuffer(zlib.compress(np.packbits(bits).tobytes()), np.uint8)
        arrays |= {f"support/{index}/{level}": keys.astype(np.int64) for level, (keys, _) in enumerate(mask.finer)}

    def entry(each: Support) -> dict[str, Any]:
        return {
            "mask": masks.index(each.whole),
            "times": each.times,
            "mask_of_time": list(map(masks.index, each.masks)),
        }

    header = {
        "box": _encode_map(support.box),
        "masks": [{"shape": mask.cells.shape, "levels": len(mask.finer)} for mask in masks],
        "channels": {name: entry(narrow) for name, narrow in support.narrower.items()},
    }
    return header | entry(support), arrays


def _narrowed(weights: Array) -> Array:
    """float16 where that loses nothing: a fit rounds its trained weights so."""
    with np.errstate(over="ignore"):
        half = weights.astype(np.float16)
    return np.ascontiguousarray(half if np.array_equal(half, weights) else weights)


def _encode_map(transform: Transform) -> dict[str, Any]:
    return {"matrix": transform.matrix.tolist(), "translation": transform.translation.tolist()}
