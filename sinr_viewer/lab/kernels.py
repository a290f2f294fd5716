"""A kernel basis, twice: turned by g, and with its channels mixed by g. The constraint says that the two are equal."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, sqrt

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.groups import Group
from sinr_viewer.lab.item import ORIGIN, LabItem, LabView, lab_group, titles
from sinr_viewer.lab.networks import BAND, KERNEL
from sinr_viewer.steerable import Fields, KernelBasis, PlaneGroup
from sinr_viewer.steerable.resampling import offsets
from sinr_viewer.views import ColourScale, DisplayScale, Raster, Sight
from sinr_viewer.views.colours import painted

_MOST_ELEMENTS, _USUAL_TILES, _MOST_TILES = 20, 200, 1024  # On a page.
_PIXELS = 110_000  # Of each half.
_WIDTH, _HEIGHT, _GAP, _LABEL = 230, 330, 30, 20  # In the world: each half, the gap between them, and a label's room.
_KEY = ColourScale("kernel, over its largest", (-1.0, 1.0), "coolwarm")


@dataclass(frozen=True, eq=False)
class Page:
    """Some elements of a basis. Each is a block of tiles, with a row for each channel out and a column for each in."""

    basis: KernelBasis
    number: int

    @property
    def tiles(self) -> tuple[int, int]:
        return self.basis.gives.size, self.basis.takes.size

    @property
    def each(self) -> int:
        return min(max(_USUAL_TILES // (self.tiles[0] * self.tiles[1]), 1), _MOST_ELEMENTS)

    @property
    def pages(self) -> int:
        return max(ceil(len(self.basis) / self.each), 1)

    @property
    def which(self) -> slice:
        return slice((self.number - 1) * self.each, self.number * self.each)

    @cached_property
    def layout(self) -> tuple[int, float, Array]:
        """A tile's pixels, a pixel's side in the world, and each block's first row and column."""
        (rows, columns), count = self.tiles, max(len(self.basis.labels[self.which]), 1)

        def side(across: int) -> float:
            return min((_WIDTH / across - 10) / columns, (_HEIGHT / ceil(count / across) - _LABEL - 4) / rows)

        across = max(range(1, min(count, 5) + 1), key=side)
        pixels = int(np.clip(side(across) * sqrt(_PIXELS / _WIDTH / _HEIGHT), 9, 200))
        pixel, (down, right) = side(across) / pixels, np.divmod(np.arange(count), across)
        lefts = (right + 0.5) * _WIDTH / across - columns * side(across) / 2
        tops = down * (rows * side(across) + _LABEL + 4) + _LABEL
        return pixels, pixel, (np.c_[tops, lefts] / pixel).round().astype(int)

    @cached_property
    def points(self) -> Array:
        pixels = self.layout[0]
        return offsets(pixels, pixels).numpy() * (KERNEL + 1) / pixels

    @cached_property
    def at_rest(self) -> Array:
        return self.basis(self.points, self.which)


def lab_kernels(
    group: str | PlaneGroup = "O(2)", takes: str = "irrep(1)", gives: str = "irrep(1)", page: int = 1
) -> LabItem:
    """Returns an item that shows a basis of the `group`'s steerable kernels, from the type that a layer `takes` to the
    one that it `gives`.

    A large basis has more than one `page`.
    """
    group = lab_group(group)
    shown = Page(KernelBasis(Fields.of(group, takes), Fields.of(group, gives), KERNEL, BAND), page)
    if shown.tiles[0] * shown.tiles[1] > _MOST_TILES:
        raise InputError(f"The Lab shows kernels of at most {_MOST_TILES} channels in × out.")
    if page not in range(1, shown.pages + 1):
        raise InputError(f"This basis has the pages 1 to {shown.pages}, not {page}.")
    basis, (pixels, pixel, corners) = shown.basis, shown.layout
    count = f"{len(basis)} kernel{'s' * (len(basis) != 1)} up to the frequency {BAND}"
    heading = f"{basis.takes.names} → {basis.gives}\n{count}" + f" (page {page} of {shown.pages})" * (shown.pages > 1)
    placed = [(heading, _WIDTH + _GAP / 2, -54.0)]
    for left, text in ((0, "turned: K(g⁻¹x)"), (_WIDTH + _GAP, "the same, by mixing its channels")):
        placed += [(text, left + _WIDTH / 2, -18)]
        for (frequency, _), (row, column) in zip(basis.labels[shown.which], corners, strict=False):
            placed += [(f"m = {frequency}", left + (column + shown.tiles[1] * pixels / 2) * pixel, row * pixel - 10)]
    family = {(False, False): "SO(d)", (False, True): "O(d)", (True, False): "C_N", (True, True): "D_N"}
    bottom = (corners[:, 0].max() + shown.tiles[0] * pixels) * pixel
    return LabItem.showing(
        f"kernels under {group}",
        [KernelView(page=shown), titles(placed)],
        _WIDTH / 2,
        Group(family[bool(group.turns), group.mirrors], group.turns or 4, scales=False),
        maker="lab_kernels",
        options={"group": str(group), "takes": takes, "gives": gives, "page": page},
        pages=shown.pages,
        corners=((-12, -80), (2 * _WIDTH + _GAP + 12, bottom + 44)),
    )


@dataclass(frozen=True, kw_only=True)
class KernelView(LabView):
    name = "kernels"
    tip = "The two sides of the constraint. Where g is not in the group, the right one has the nearest element."
    page: Page

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Raster | None:
        page, matrix = self.page, display.pose_of(field).matrix
        if not len(page.basis):
            return None
        element, (pixels, pixel, corners) = page.basis.takes.group.nearest(matrix), page.layout
        turned = page.basis(page.points @ np.linalg.inv(matrix).T, page.which)
        rho_out, rho_in = (fields.rho(element).numpy() for fields in (page.basis.gives, page.basis.takes))
        mixed = np.einsum("po,epiyx,ij->eojyx", rho_out, page.at_rest, rho_in, optimize=True)
        largest = np.abs(page.at_rest).max(axis=(1, 2, 3, 4), keepdims=True)
        rim = (pixels / 2 - 0.3 - np.linalg.norm(page.points, axis=2) * pixels / (KERNEL + 1)).clip(0, 1)
        height, width = (count * pixels for count in page.tiles)
        shift = round((_WIDTH + _GAP) / pixel)
        sheet = np.zeros((corners[:, 0].max() + height, shift + corners[:, 1].max() + width, 4), dtype=np.uint8)
        for left, values in ((0, turned), (shift, mixed)):
            colours = painted((values / largest).ravel(), np.ones(values.size, dtype=bool), values.shape, _KEY)
            colours[..., 3] = 255 * rim
            for block, (row, column) in zip(colours.swapaxes(2, 3), corners + np.array([0, left]), strict=True):
                sheet[row : row + height, column : column + width] = block.reshape(height, width, 4)
        return Raster(sheet, Transform(np.diag(sheet.shape[1::-1]) * pixel, ORIGIN), _KEY)
