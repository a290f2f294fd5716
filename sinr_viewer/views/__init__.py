"""Ways to look at a field. Each turns a field into a drawable: plain arrays, for any renderer."""

from sinr_viewer.model import FieldLike
from sinr_viewer.views.arrows import ArrowView
from sinr_viewer.views.drawables import Arrows, Drawable, Key, Labels, Lines, Raster, Shell, Volume, keys_of
from sinr_viewer.views.flow_lines import ParticleView, StreamlineView
from sinr_viewer.views.frame import FrameView
from sinr_viewer.views.gauge import Gauge
from sinr_viewer.views.images import BackgroundView
from sinr_viewer.views.slices import SliceView
from sinr_viewer.views.surfaces import NormalView, SurfaceView
from sinr_viewer.views.tensor_glyphs import GlyphView
from sinr_viewer.views.view import Sight, View
from sinr_viewer.views.volumes import VolumeView

# In the order of drawing, from the back.
VIEWS: tuple[type[View], ...] = (
    BackgroundView,
    SurfaceView,
    NormalView,
    StreamlineView,
    ArrowView,
    GlyphView,
    ParticleView,
    FrameView,
    SliceView,
    VolumeView,
)


def views_for(field: FieldLike) -> tuple[View, ...]:
    """Every view that suits the field, with its default settings."""
    return tuple(view for kind in VIEWS if (view := kind.suiting(field)))


__all__ = [
    "VIEWS",
    "ArrowView",
    "Arrows",
    "BackgroundView",
    "Drawable",
    "FrameView",
    "Gauge",
    "GlyphView",
    "Key",
    "Labels",
    "Lines",
    "NormalView",
    "ParticleView",
    "Raster",
    "Shell",
    "Sight",
    "SliceView",
    "StreamlineView",
    "SurfaceView",
    "View",
    "Volume",
    "VolumeView",
    "keys_of",
    "views_for",
]
