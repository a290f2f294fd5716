"""The views of a field on a curved surface. On a flat screen, those of a globe draw its map."""

from sinr_viewer.views.curved.base import MapView
from sinr_viewer.views.curved.flow_lines import SurfaceParticleView, SurfaceStreamlineView
from sinr_viewer.views.curved.geography import CoastView, GraticuleView
from sinr_viewer.views.curved.marks import CriticalView, SurfaceProbeView
from sinr_viewer.views.curved.paint import PaintView
from sinr_viewer.views.curved.symbols import SurfaceArrowView, SurfaceGlyphView
from sinr_viewer.views.kinds.frame import FrameView
from sinr_viewer.views.view import View

CURVED_VIEWS: tuple[type[View], ...] = (
    PaintView,
    GraticuleView,
    CoastView,
    SurfaceStreamlineView,
    SurfaceArrowView,
    SurfaceGlyphView,
    SurfaceParticleView,
    CriticalView,
    SurfaceProbeView,
    FrameView,
    MapView,
)
