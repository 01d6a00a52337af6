"""The same float32 arithmetic as transformers' speech models, arranged to run faster on a CPU.

Weights are put into oneDNN's order once, with the operators that torch's own compiler uses for that.
`studies/speed_speech.py` measures the gain.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

KNOWN_TYPES = ("wav2vec2", "hubert")
"""Models whose modules are known to be called as they are here, and to keep nothing between calls.
Others run unchanged, and on one recording at a time."""
BLOCK = 512
"""Frames of the second convolution that are computed at once."""
USUAL_FRAMES = 400
"""What the order of the weights is chosen for. Any other length works too."""
NO_ACTIVATION: tuple[str, list[float], str] = ("none", [], "")


def speed_up(model: Any) -> None:
    """Swap the faster modules into a model that is on the CPU and will only be evaluated."""
    if model.config.model_type not in KNOWN_TYPES or not torch.backends.mkldnn.is_available():
        return
    model.feature_extractor = WaveformEncoder(model.feature_extractor.conv_layers)
    model.encoder.pos_conv_embed.conv = ChannelsLastConvolution(model.encoder.pos_conv_embed.conv)
    for parent in list(model.encoder.layers.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Linear):
                setattr(parent, name, OneDnnLinear(child.weight, child.bias))


class OneDnnLinear(nn.Module):
    """A linear layer on oneDNN, which uses the widest vector unit of any maker's processor."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), USUAL_FRAMES)
        self.bias = bias

    def forward(self, values: Tensor) -> Tensor:
        made: Tensor = torch.ops.mkldnn._linear_pointwise(values, self.weight, self.bias, *NO_ACTIVATION)
        return made


class ChannelsLastConvolution(nn.Module):
    """A 1-D convolution that need not reorder an input whose channels are last in memory."""

    def __init__(self, conv: Any) -> None:
        super().__init__()
        weight = conv.weight.detach()[:, :, None].contiguous(memory_format=torch.channels_last)
        self.options = [0, conv.padding[0]], [1, conv.stride[0]], [1, 1], conv.groups
        usual = [1, conv.in_channels, 1, USUAL_FRAMES]
        self.weight = torch.ops.mkldnn._reorder_convolution_weight(weight, *self.options, usual)
        self.bias = conv.bias

    def forward(self, values: Tensor) -> Tensor:
        """(1, channels, frames) to the same."""
        image = values[0].T[None, None].permute(0, 3, 1, 2)
        convolve = torch.ops.mkldnn._convolution_pointwise
        made: Tensor = convolve(image, self.weight, self.bias, *self.options, *NO_ACTIVATION)
        return made[:, :, 0]


class WaveformEncoder(nn.Module):
    """The convolutions that open the model, as matrix products. The first two, the largest, run in blocks."""

    def __init__(self, layers: nn.ModuleList) -> None:
        super().__init__()
        self.layers: Any = layers
        self.products = nn.ModuleList(
            OneDnnLinear(layer.conv.weight.mT.flatten(1), layer.conv.bias) for layer in [*self.layers][1:]
        )

    def forward(self, waveform: Tensor) -> Tensor:
        """(1, samples) to (1, channels, frames)."""
        first, second = self.layers[0], self.layers[1].conv
        spans, weight, bias = _first_layer(waveform[0], first.conv, getattr(first, "layer_norm", None))
        step = BLOCK * second.stride[0]
        blocks = []
        for start in range(0, len(spans) - second.kernel_size[0] + 1, step):
            block = spans[start : start + step + second.kernel_size[0] - second.stride[0]]
            blocks.append(self._layer(1, self._activate(0, functional.linear(block, weight, bias))))
        values = torch.cat(blocks)
        for index in range(2, len(self.layers)):
            values = self._layer(index, values)
        return values.T[None]

    def _layer(self, index: int, values: Tensor) -> Tensor:
        """(frames, channels) to (fewer frames, channels)."""
        conv = self.layers[index].conv
        spans = values.unfold(0, conv.kernel_size[0], conv.stride[0]).mT.flatten(1)
        return self._activate(index, self.products[index - 1](spans.contiguous()))

    def _activate(self, index: int, values: Tensor) -> Tensor:
        norm = getattr(self.layers[index], "layer_norm", None)
        activated: Tensor = self.layers[index].activation(
            norm(values) if isinstance(norm, nn.LayerNorm) else values
        )
        return activated


def _first_layer(waveform: Tensor, conv: Any, norm: nn.Module | None) -> tuple[Tensor, Tensor, Tensor | None]:
    """The inputs, weight and bias of the first convolution as a linear map.

    A norm over time is folded into the weight, by way of the inputs' covariance.
    """
    spans, weight = waveform.unfold(0, conv.kernel_size[0], conv.stride[0]), conv.weight[:, 0]
    if not isinstance(norm, nn.GroupNorm):
        return spans.contiguous(), weight, conv.bias
    centred = spans.double() - spans.double().mean(dim=0)
    variance = (weight.double() @ (centred.T @ centred / len(spans)) * weight).sum(dim=1)
    scaled = weight * (norm.weight / (variance + norm.eps).sqrt())[:, None]
    return centred.float(), scaled.float(), norm.bias
