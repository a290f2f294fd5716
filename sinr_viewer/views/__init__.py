"""Ways to look at a field. Each turns a field into a drawable: plain arrays, for any renderer."""

from sinr_viewer.fields import FieldLike
from sinr_viewer.views.coloured import ColouredView
from sinr_viewer.views.colours import ColourScale
from sinr_viewer.views.curved import CURVED_VIEWS
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Arrows, Drawable, DrawnMesh, Labels, Lines, Raster, Volume, legends_of
from sinr_viewer.views.kinds.arrows import ArrowView
from sinr_viewer.views.kinds.box import BoxView
from sinr_viewer.views.kinds.cuts import CutView
from sinr_viewer.views.kinds.flow_lines import ParticleView, StreamlineView
from sinr_viewer.views.kinds.frame import FrameView
from sinr_viewer.views.kinds.images import BackgroundView
from sinr_viewer.views.kinds.levels import ContourView, IsosurfaceView
from sinr_viewer.views.kinds.observer import ObserverView
from sinr_viewer.views.kinds.probes import ProbeView
from sinr_viewer.views.kinds.slices import SliceView
from sinr_viewer.views.kinds.surfaces import NormalView, SurfaceView
from sinr_viewer.views.kinds.tensor_glyphs import GlyphView
from sinr_viewer.views.kinds.volumes import VolumeView
from sinr_viewer.views.kinds.vortices import VortexView
from sinr_viewer.views.kinds.walls import WallView
from sinr_viewer.views.view import Sight, View

# In the order of drawing, from the back.
VIEWS: tuple[type[View], ...] = (
    BackgroundView,
    WallView,
    SurfaceView,
    NormalView,
    IsosurfaceView,
    ContourView,
    StreamlineView,
    ArrowView,
    GlyphView,
    ParticleView,
    BoxView,
    VortexView,
    ObserverView,
    ProbeView,
    FrameView,
    SliceView,
    CutView,
    VolumeView,
)


def views_for(field: FieldLike) -> tuple[View, ...]:
    """Every view that suits the field, with its default settings."""
    return tuple(view for kind in (CURVED_VIEWS if field.about.surface else VIEWS) if (view := kind.default_for(field)))


__all__ = [
    "VIEWS",
    "ArrowView",
    "Arrows",
    "BackgroundView",
    "BoxView",
    "ColourScale",
    "ColouredView",
    "ContourView",
    "CutView",
    "DisplayScale",
    "Drawable",
    "DrawnMesh",
    "FrameView",
    "GlyphView",
    "IsosurfaceView",
    "Labels",
    "Lines",
    "NormalView",
    "ParticleView",
    "ProbeView",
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
