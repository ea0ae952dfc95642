"""Linear layers that multiply in 8-bit integers.

PyTorch's own dynamic quantisation has one scale for a whole batch. A few outlying tokens then coarsen all
the others, and a text's vector depends on its company. Here each token has its own scale.
"""

import platform

import numpy as np
import torch

from rubrika.experts.neural.encoders import _int8

_LARGEST_WEIGHT = 63
"""Without VNNI, two products are added in 16 bits, which full 8-bit weights would overflow."""


class Int8Linear(torch.nn.Module):
    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach()
        self.steps = weight.abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack((weight / self.steps[:, None]).round().char(), None)
        self.bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach()
        # Some architectures look at a layer's weight for its type.
        self.weight = weight.new_empty(0)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        rows = states.reshape(-1, states.shape[-1]).contiguous().numpy()
        rounded, steps = np.empty(rows.shape, np.uint8), np.empty(len(rows), np.float32)
        _int8.quantise(rows, rounded, steps)
        given = torch.from_numpy(rounded), 1.0, _int8.ZERO, self.packed, self.steps, self.zeros
        products = torch.ops.onednn.qlinear_pointwise(*given, None, 1.0, 0, torch.float32, "none", [], "")
        torch.addcmul(self.bias, products, torch.from_numpy(steps)[:, None], out=products)
        return products.view(*states.shape[:-1], -1)


def is_available() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64") and hasattr(torch.ops.onednn, "qlinear_prepack")


def linear_layers(network: torch.nn.Module) -> dict[str, torch.nn.Linear]:
    return {name: layer for name, layer in network.named_modules() if type(layer) is torch.nn.Linear}
