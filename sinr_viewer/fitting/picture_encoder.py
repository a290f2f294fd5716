"""Training an optical flow's encoder, on its first frame: turned, lit anew, partly covered and noisy."""

import dataclasses

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.fields import Field
from sinr_viewer.fields.about import EncoderReport
from sinr_viewer.fields.encoders.pictures import BINS, SIDE, PictureEncoder, disc_of
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.training import Run
from sinr_viewer.steerable.resampling import offsets, sampled, shrunk

_FRAMES, _DECOYS = 5, 3  # In a step.
_FINE = 2 * SIDE  # Pixels across the disc of a training picture.
_SPREAD, _LOST = 4.0, 10.0  # Degrees: the width of a label, and the usual error past which the frame tells no pose.


def with_picture_encoder(field: Field, run: Run) -> Field:
    """The field with an encoder. Its record says how well that does, or that the frame tells no pose."""
    generator = torch.Generator().manual_seed(run.seed)
    width, height = field.box.sides.round().astype(int).tolist()
    encoder = PictureEncoder(size=(width, height), generator=generator)
    pictures = _Pictures(field, encoder.diameter, generator)
    run.train_encoder(field, Adam(encoder, rate=1e-2), lambda: _loss(encoder, pictures))
    if run.stopped:
        return field
    encoder.requires_grad_(False).eval()
    error, name = float(np.median(_errors(encoder, pictures))), field.about.name
    record = EncoderReport(featureless=[name]) if error > _LOST else EncoderReport({name: error})
    about = dataclasses.replace(field.about, fit=dataclasses.replace(field.about.fit, encoder=record))
    return dataclasses.replace(field, encoder=encoder, about=about)


class _Pictures:
    """Grey pictures of `_FINE` pixels, which the frame's disc just fills."""

    def __init__(self, field: Field, diameter: int, generator: torch.Generator) -> None:
        frame = torch.tensor(field.pictures[0].pixels).permute(2, 0, 1) / 255
        self._generator, self._places = generator, offsets(_FINE, _FINE).float()
        self._frame = shrunk(frame, min(frame.shape[1:]) / _FINE, (2 * _FINE, 2 * _FINE))
        self._pixel = _FINE / diameter  # One of the frame's own.

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(shape, generator=self._generator)

    def frames(self, count: int) -> tuple[Tensor, Tensor]:
        """And the angles by which they are turned. The network follows a mirror exactly, so it need not see one."""
        angles = self.uniform(0, 2 * torch.pi, count)
        shifts = self.uniform(-1, 1, count, 1, 1, 2) * min(self._pixel, 1)
        pictures = self._turned(angles, 1, shifts)
        plain = self.uniform(-0.3, 1.3, count, 1, 1).clamp(0, 1)
        fills = torch.where(self.uniform(0, 1, count, 1, 1) < 0.3, self._texture(count), plain)
        return self._spoilt(torch.where(self._covered(count), fills, pictures)), angles

    def decoys(self, count: int) -> Tensor:
        """Noise, and the frame off its centre, at another scale, or as a negative."""
        kind, away = self.uniform(0, 1, count, 1, 1), self.uniform(0, 2 * torch.pi, count, 1, 1)
        # By `kind`: noise to 0.3, negatives to 0.4, then shifts to 0.75 and scales from 0.65. Most are near misses.
        zooms = ((0.08 + self.uniform(0, 0.8, count, 1, 1) ** 3) * (away - torch.pi).sign() * (kind > 0.65)).exp()
        reach = (0.03 + self.uniform(0, 0.7, count, 1, 1) ** 3) * (kind < 0.75) * _FINE
        shifts = torch.stack([away.cos(), away.sin()], -1) * reach[..., None]
        pictures = self._turned(self.uniform(0, 2 * torch.pi, count), zooms[..., None], shifts)
        others = torch.where(kind < 0.3, self._texture(count), 1 - pictures)
        return self._spoilt(torch.where(kind < 0.4, others, pictures))

    def _turned(self, angles: Tensor, zooms: Tensor | float, shifts: Tensor) -> Tensor:
        """Each mixes the colours in its own way, as programs do that make a picture grey."""
        inverses = torch.stack([angles.cos(), -angles.sin(), angles.sin(), angles.cos()], 1).view(-1, 1, 2, 2)
        greys = torch.tensordot(self.uniform(0, 2, len(angles), 3).softmax(1), self._frame, 1)
        return sampled(greys[:, None], self._places @ inverses * zooms + shifts)[:, 0]

    def _covered(self, count: int) -> Tensor:
        """One rectangle of up to half the disc, or many small spots."""
        gaps = (self._places - self.uniform(-0.5, 0.5, count, 1, 1, 2) * _FINE).abs()
        rectangles = (gaps < self.uniform(-0.05, 0.35, count, 1, 1, 2) * _FINE).all(-1)
        spots = self._noise(count, 2.5, 5) > self.uniform(0.65, 0.9, count, 1, 1)
        return torch.where(self.uniform(0, 1, count, 1, 1) < 0.25, spots, rectangles)

    def _texture(self, count: int) -> Tensor:
        """Blobs with soft or sharp edges, under finer noise."""
        heights = self._noise(count, 1.5, 4) - self.uniform(0.3, 0.7, count, 1, 1)
        blobs = (heights * self.uniform(1, 4.5, count, 1, 1).exp()).sigmoid()
        return blobs.lerp(self._noise(count, 2, 6), self.uniform(0, 1, count, 1, 1).square())

    def _noise(self, count: int, coarsest: float, finest: float) -> Tensor:
        """With a number of cells between these powers of 2."""
        cells = int(2 ** self.uniform(coarsest, finest, 1))
        return functional.interpolate(self.uniform(0, 1, count, 1, cells, cells), _FINE, mode="bicubic")[:, 0]

    def _spoilt(self, pictures: Tensor) -> Tensor:
        gain, lift, noise = (
            self.uniform(*span, len(pictures), 1, 1) for span in ((0.7, 1.4), (-0.25, 0.25), (0, 0.08))
        )
        grain = torch.randn(pictures.shape, generator=self._generator) * noise * min(self._pixel, 1)
        return (pictures * gain + lift * self.uniform(0, 1, len(pictures), 1, 1) + grain).clamp(0, 1)


def _loss(encoder: PictureEncoder, pictures: _Pictures) -> Tensor:
    frames, angles = pictures.frames(_FRAMES)
    chances = encoder(disc_of(torch.cat([frames, pictures.decoys(_DECOYS)]), _FINE)).log_softmax(-1)
    gaps = (encoder.bearings.float() - angles[:, None])[..., None] - torch.arange(BINS) * (2 * torch.pi / BINS)
    labels = (gaps.cos() / np.radians(_SPREAD) ** 2).clamp(min=np.radians(_SPREAD) ** -2 - 30).softmax(-1)
    return -torch.cat([(labels * chances[:_FRAMES, :, :BINS]).sum(-1), chances[_FRAMES:, :, -1]]).mean()


def _errors(encoder: PictureEncoder, pictures: _Pictures) -> list[float]:
    """In degrees, on fresh pictures. No match, a tie or a wrong hand counts as 180."""
    errors = []
    for picture, angle in zip(*pictures.frames(60), strict=True):
        vote = encoder.read(picture, _FINE)
        found = np.degrees(np.arctan2(vote.matrix[1, 0], vote.matrix[0, 0]) - float(angle))
        sure = vote.matches and not vote.is_tied and np.linalg.det(vote.matrix) > 0
        errors.append(abs((found + 180) % 360 - 180) if sure else 180.0)
    return errors
