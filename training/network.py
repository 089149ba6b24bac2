"""The neural deinterlacer in floating point. src/kernels/neural/network.h is its integer twin."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

CELL = 4  # Missing samples, side by side, that share one set of activations.
SIDE = 2  # Columns that a cell's patch has beyond the cell, on each side.
CHANNELS = 64
CONTEXT_LAYERS = 3  # Each looks one cell further.
CONTRAST_FLOOR = 8
CONTRAST_INPUT = 32  # This corner of the patch gives way to its contrast.

# The rows of a patch, as (field, rows below the missing one). Field 2 is the one shown.
TAPS = (
    *((2, down) for down in (-1, 1, -3, 3, -5, 5)),
    *((1, 0), (3, 0), (1, -2), (1, 2), (3, -2), (3, 2)),
    *((0, -1), (0, 1), (4, -1), (4, 1)),
)
PATCH = len(TAPS) * (CELL + 2 * SIDE)

# Each layer's inputs, and the fraction bits of its weights.
LAYERS = ((PATCH, 7), *((9 * CHANNELS, 8),) * CONTEXT_LAYERS, (CHANNELS, 11))
ACTIVATION_BITS = 6
COEFFICIENT_BITS = 10


def rounded(values: Tensor) -> Tensor:
    """Rounds, but lets the gradient pass."""
    return values + (values.round() - values).detach()


class Network:
    """All layers lie in one padded tensor, so that an optimiser's step is a few launches."""

    def __init__(self, device: torch.device) -> None:
        weights = torch.zeros(len(LAYERS), CHANNELS, 9 * CHANNELS)
        weights[0, :, :PATCH] = torch.randn(CHANNELS, PATCH) * 0.06
        weights[1:-1] = torch.randn(CONTEXT_LAYERS, CHANNELS, 9 * CHANNELS) * 0.01
        biases = torch.zeros(len(LAYERS), CHANNELS)
        biases[0] = 0.1
        self.weights = weights.to(device).requires_grad_()
        self.biases = biases.to(device).requires_grad_()
        self.units = torch.tensor([2.0**bits for _, bits in LAYERS], device=device).view(-1, 1, 1)
        self.dtype = torch.float16 if device.type == "cuda" else torch.float32

    def coefficients(self, patches: Tensor, exact: bool) -> Tensor:
        """From (batch, rows, cells, PATCH) to the same with CHANNELS, less the border."""
        weights = rounded(self.weights * self.units) / self.units if exact else self.weights
        layers = weights.to(self.dtype).unbind()
        biases = self.biases.to(self.dtype).unbind()
        unit = 2.0**ACTIVATION_BITS

        def activate(sums: Tensor) -> Tensor:
            values = functional.hardtanh(sums, 0.0, 255 / unit)
            if exact:  # Nothing has saved these values yet, and hardtanh's gradient stands.
                values.data.mul_(unit).round_().div_(unit)
            return values

        hidden = activate(functional.linear(patches, layers[0][:, :PATCH], biases[0]))
        hidden = hidden.permute(0, 3, 1, 2)
        for layer, bias in zip(layers[1:-1], biases[1:-1], strict=True):
            kernel = layer.view(CHANNELS, 3, 3, CHANNELS).permute(0, 3, 1, 2)
            hidden = activate(hidden + functional.conv2d(hidden, kernel, bias, padding=1))
        inner = slice(CONTEXT_LAYERS, -CONTEXT_LAYERS)
        hidden = hidden.permute(0, 2, 3, 1)[:, inner, inner].contiguous()
        return functional.linear(hidden, layers[-1][:, :CHANNELS], biases[-1])

    def __call__(self, taps: Tensor, exact: bool) -> Tensor:
        """From (batch, rows, TAPS, columns) of 8-bit levels to the inner missing rows."""
        taps = taps.to(self.dtype)
        width = CELL + 2 * SIDE
        patches = taps.unfold(3, width, CELL).transpose(2, 3).contiguous()
        low, high = patches.flatten(3).aminmax(dim=3, keepdim=True)
        contrast = high - low + CONTRAST_FLOOR
        inputs = (patches.flatten(3) - (low + high) / 2).mul_(255 / contrast)
        inputs[..., CONTRAST_INPUT] = (255 * CONTRAST_FLOOR / contrast - 128).squeeze(3)
        if exact:
            inputs.round_()
        coefficients = self.coefficients(inputs.div_(2**ACTIVATION_BITS), exact)

        inner = slice(CONTEXT_LAYERS, -CONTEXT_LAYERS)
        columns = patches[:, inner, inner, :, SIDE:-SIDE].transpose(3, 4).contiguous()
        mean = (columns[..., :1] + columns[..., 1:2]) / 2
        terms = columns - mean
        terms[..., 0] = contrast[:, inner, inner] / 2
        change = (terms * coefficients.view_as(terms)).sum(4, dtype=torch.float32)
        return (mean.squeeze(4) + change).flatten(2)

    def save(self, path: Path) -> None:
        """Writes each layer's int32 biases, then its int8 weights as [output][input]."""
        parts = []
        for index, (inputs, bits) in enumerate(LAYERS):
            weights = (self.weights[index, :, :inputs] * 2**bits).round().detach().cpu().numpy()
            biases = self.biases[index].detach().cpu().numpy() * 2.0 ** (bits + ACTIVATION_BITS)
            last = index == len(LAYERS) - 1
            shift = bits + ACTIVATION_BITS - COEFFICIENT_BITS if last else bits
            biases += 2 ** (shift - 1)  # The kernels round by shifting.
            if index == 0:
                biases -= 128 * weights.sum(axis=1)  # Their patches are unsigned.
            parts += [np.rint(biases).astype("<i4").tobytes(), weights.astype("i1").tobytes()]
        path.write_bytes(b"".join(parts))
