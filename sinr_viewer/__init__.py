"""See and steer equivariant neural fields.

Names load on first use, so that importing the package costs nothing and needs none of the libraries.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "errors",
    "FieldType": "geometry",
    "Latent": "geometry",
    "Transform": "geometry",
    "DEMOS": "model",
    "Field": "model",
    "load": "model",
    "surface": "extract",
    "lazy_array": "extract.lazy",
    "read": "data",
    "equivariance_error": "measure",
    "errors_against": "measure",
    "fit": "fitting",
    "Pose": "scene",
    "export": "output",
    "render": "output",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
