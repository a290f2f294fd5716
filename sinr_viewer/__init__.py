"""See and steer equivariant neural fields.

Names load on first use, so that importing the package costs nothing and needs none of the libraries.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "errors",
    "NoMatch": "errors",
    "Dataset": "data",
    "FieldType": "geometry",
    "Latent": "geometry",
    "Transform": "geometry",
    "Manifold": "domains.curved.manifold",
    "DEMOS": "demos",
    "Field": "fields",
    "SINR": "fields.module",
    "Boost": "fields.spacetime",
    "load": "demos",
    "wrap": "fields.wrapped",
    "surface": "extract",
    "contours": "extract.levels",
    "streamlines": "extract.streamlines",
    "critical_points": "extract.curved.critical",
    "lazy_array": "extract.lazy",
    "read": "data",
    "check": "analysis",
    "equivariance_error": "analysis",
    "errors_against": "analysis",
    "profile": "analysis.probes",
    "history": "analysis.probes",
    "difference": "analysis.difference",
    "sample": "analysis.resampling",
    "warp": "analysis.resampling",
    "mean_over_time": "fitting.averaging",
    "rms_over_time": "fitting.averaging",
    "reynolds_stress": "fitting.averaging",
    "fit": "fitting",
    "forecast": "fitting.forecasting",
    "train_forecast": "fitting.forecasting",
    "train_conventional": "fitting.conventional",
    "align": "alignment",
    "match": "alignment",
    "Sight": "views",
    "Group": "geometry.groups",
    "Item": "scene",
    "Layer": "scene.layers",
    "Style": "scene.style",
    "Pose": "scene",
    "Scene": "scene",
    "open_item": "scene",
    "open_scene": "scene",
    "save_scene": "scene",
    "compared": "scene.comparison",
    "keyframes": "scene.motions",
    "sweep": "scene.motions",
    "turntable": "scene.motions",
    "lab_features": "lab",
    "lab_convolution": "lab",
    "lab_gauges": "lab",
    "lab_kernels": "lab",
    "export": "output.exports",
    "render": "output.pictures",
    "plot": "output.plots",
    "film": "output.films",
    "view": "window",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
