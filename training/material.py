"""Builds the pool of scenes that training draws from, and draws batches from it."""

import random
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path

import coding
import numpy as np
import textures
import torch
from network import CELL, CONTEXT_LAYERS, SIDE, TAPS
from PIL import Image
from scenes import FRAMES, SIZE, Generator
from torch import Tensor

GROUP = 16  # Scenes that share a camera and a codec's settings.
PICTURES = {".png", ".jpg", ".jpeg"}
FONTS = {".ttf", ".otf"}
NOTES = {".md", ".txt"}


class Sources:
    """A folder's clips, photographs and fonts, loaded beside generated textures."""

    def __init__(self, folder: Path, count: int, workers: Executor, rng: random.Random) -> None:
        files = [path for path in sorted(folder.iterdir()) if path.is_file()]
        photos = [path for path in files if path.suffix.lower() in PICTURES]
        fonts = [path for path in files if path.suffix.lower() in FONTS]
        clips = [path for path in files if path.suffix.lower() not in PICTURES | FONTS | NOTES]
        self.clips = [
            workers.submit(coding.read_clip, path, shrink, 120)
            for path in clips
            for shrink in (1, 1.6, 2.5)
        ]
        self.photos = [
            workers.submit(textures.photograph, path, 1 + 4 * count // len(photos), seed)
            for seed, path in enumerate(photos, rng.getrandbits(30))
        ]
        self.pages = [
            workers.submit(textures.page, fonts, rng.getrandbits(30)) for _ in range(count)
        ]
        self.shapes = [workers.submit(textures.shapes, rng.getrandbits(30)) for _ in range(count)]


def stacked(pictures: list[Image.Image], device: torch.device) -> Tensor:
    return torch.from_numpy(np.stack([np.asarray(each) for each in pictures])).to(device)


def progressive_scenes(sources: Sources, groups: int, generator: Generator) -> list[Tensor]:
    device, rng = generator.device, generator.rng
    pages = stacked([page.result() for page in sources.pages], device)
    pictures = [crop for photo in sources.photos for crop in photo.result()]
    pictures += [shapes.result() for shapes in sources.shapes]
    surfaces = torch.cat((stacked(pictures, device), pages[: len(pages) // 2]))
    clips = [torch.from_numpy(clip.result()).to(device) for clip in sources.clips]
    clips = [clip for clip in clips if len(clip) >= FRAMES and min(clip.shape[1:]) >= SIZE]
    made = []
    for _ in range(groups):
        kind = rng.random()
        if kind < 0.05:
            scenes = generator.scrolled(pages, GROUP)
        elif kind < 0.25 and clips:
            scenes = generator.cut(rng.choice(clips), GROUP)
        else:
            scenes = generator.filmed(surfaces, GROUP)
        made.append(generator.captioned(scenes, pages) if rng.random() < 0.03 else scenes)
    return made


def through(
    codec: Callable[[coding.Levels, int], coding.Levels],
    groups: list[Tensor],
    share: float,
    workers: Executor,
    rng: random.Random,
) -> Tensor:
    """Joins the groups, with a share of them passed through the codec."""
    jobs = {
        index: workers.submit(codec, group.cpu().numpy(), rng.choice([2, 2, 3, 3, 4, 5, 7]))
        for index, group in enumerate(groups)
        if rng.random() < share
    }
    joined = torch.stack(groups)
    for index, job in jobs.items():
        joined[index] = torch.from_numpy(job.result().copy()).to(joined.device)
    return joined


class Pool:
    """Scenes as they were (`truth`) and as a deinterlacer gets them (`seen`)."""

    def __init__(
        self, sources: Sources, groups: int, generator: Generator, codecs: Executor
    ) -> None:
        scenes = progressive_scenes(sources, groups, generator)
        truth = through(coding.compressed, scenes, 0.2, codecs, generator.rng)
        seen = through(coding.broadcast, list(truth), 0.25, codecs, generator.rng)
        self.truth, self.seen = truth.flatten(0, 1), seen.flatten(0, 1)
        device = self.truth.device
        self.tap_fields, self.tap_rows = torch.tensor(TAPS, device=device).T
        # Which frames stand for the five fields: at a stream's ends, those of one side.
        orders = [[-2, -1, 0, 1, 2]] * 62 + [[2, 3, 0, 1, 2], [2, -1, 0, 1, 2]]
        self.orders = torch.tensor(orders, device=device)

    def batch(self, count: int, rows: int, cells: int) -> tuple[Tensor, Tensor]:
        """Taps for the network, and the rows that it should give. Makes no call that waits."""
        device = self.truth.device

        def draw(low: int, high: int) -> Tensor:
            return torch.randint(low, high, (count, 1), device=device)

        def steps(length: int, first: Tensor, stride: int) -> Tensor:
            """Runs forwards or backwards at random."""
            run = torch.arange(length, device=device) * stride
            return first + torch.where(draw(0, 2) > 0, run, run.flip(0))

        now, scene = draw(2, FRAMES - 2), draw(0, len(self.truth))
        order = self.orders[draw(0, len(self.orders)).squeeze(1)] * (2 * draw(0, 2) - 1)
        cut = draw(0, 100)  # In 4 of 100, the fields on one side are of another scene.
        other = torch.where(cut % 2 > 0, order, -order) > cut // 2
        scenes = torch.where(other & (cut < 4), draw(0, len(self.truth)), scene)
        times = now + order
        frames = scenes * FRAMES + (times // 2).clamp(0, FRAMES // 2 - 1) * 2 + times % 2

        width = cells * CELL + 2 * SIDE
        # Crops reach past the edges, where the kernels repeat the last row or column.
        columns = steps(width, draw(-16, SIZE - width + 16), 1).clamp(0, SIZE - 1)
        missing = steps(rows, 2 * draw(-4, SIZE // 2 - rows + 4) + (now + 1) % 2, 2)
        down = (missing[:, 1:2] - missing[:, :1]) // 2
        lines = missing.unsqueeze(2) + (self.tap_rows * down).unsqueeze(1)
        lines = (lines // 2).clamp(0, SIZE // 2 - 1) * 2 + lines % 2

        def gather(pool: Tensor, frame: Tensor, line: Tensor, column: Tensor) -> Tensor:
            whole = pool.view(-1, SIZE)[frame.unsqueeze(1) * SIZE + line]
            return whole.gather(3, column[:, None, None].expand(*line.shape, -1))

        taps = gather(self.seen, frames[:, self.tap_fields], lines, columns)
        inner = slice(CONTEXT_LAYERS, -CONTEXT_LAYERS)
        border = CONTEXT_LAYERS * CELL + SIDE
        own = lines[:, inner, 6:7].expand(-1, -1, 3)
        truth = gather(self.truth, frames[:, 1:4], own, columns[:, border:-border])
        before, target, after = truth.unbind(2)
        # Cleaning up only the missing rows of a still picture would make it flicker.
        woven = taps[:, inner, 6:8, border:-border].float().mean(2)
        return taps, torch.where((before == target) & (after == target), woven, target)
