"""Ways to look at a field. Each turns a field into a drawable: plain arrays, for any renderer."""

from sinr_viewer.fields import FieldLike
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Arrows, Drawable, DrawnMesh, Labels, Legend, Lines, Raster, Volume, legends_of
from sinr_viewer.views.kinds.arrows import ArrowView
from sinr_viewer.views.kinds.flow_lines import ParticleView, StreamlineView
from sinr_viewer.views.kinds.frame import FrameView
from sinr_viewer.views.kinds.images import BackgroundView
from sinr_viewer.views.kinds.slices import SliceView
from sinr_viewer.views.kinds.surfaces import NormalView, SurfaceView
from sinr_viewer.views.kinds.tensor_glyphs import GlyphView
from sinr_viewer.views.kinds.volumes import VolumeView
from sinr_viewer.views.view import Sight, View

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
    return tuple(view for kind in VIEWS if (view := kind.default_for(field)))


__all__ = [
    "VIEWS",
    "ArrowView",
    "Arrows",
    "BackgroundView",
    "DisplayScale",
    "Drawable",
    "DrawnMesh",
    "FrameView",
    "GlyphView",
    "Labels",
    "Legend",
    "Lines",
    "NormalView",
    "ParticleView",
    "Raster",
    "Sight",
    "SliceView",
    "StreamlineView",
    "SurfaceView",
    "View",
    "Volume",
    "VolumeView",
    "legends_of",
    "views_for",
]
