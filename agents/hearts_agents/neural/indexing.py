"""Picking rows of tensors in the way that suits the device."""

import torch
from torch import Tensor

from hearts_env.kernels.observations.features.choices import CHOICE_SIZE


def may_look(numbers: Tensor) -> bool:
    """Whether a shape may depend on the numbers. An exported graph must fit any."""
    return numbers.is_cpu and not torch.compiler.is_exporting()


def rounded_up(index: Tensor) -> Tensor:
    """With its last entry repeated. In bfloat16, a CPU compiles a product anew for each shape that it has not seen."""
    if not torch.is_autocast_enabled("cpu") or len(index) < 64:
        return index
    return torch.cat([index, index[-1:].expand(-len(index) % 2 ** (len(index).bit_length() - 5))])


def take(rows: Tensor, index: Tensor) -> Tensor:
    """The gradients of `index_select` and `gather` repeat exactly on a CPU, and that of indexing on CUDA."""
    return rows.index_select(0, index) if rows.is_cpu else rows[index]


def choices_at(choices: Tensor, owners: Tensor, places: Tensor) -> Tensor:
    """`choices[owners, places]`. Seen as rows that may start anywhere, they are copied whole, which is far quicker.

    Only on a CPU, since another device may make that whole view dense first.
    """
    if not may_look(choices) or choices.requires_grad or choices.stride(2) != 1 or not len(owners):
        return choices[owners, places]
    rows = choices.as_strided(
        ((len(choices) - 1) * choices.stride(0) + choices[0].numel() - CHOICE_SIZE + 1, CHOICE_SIZE), (1, 1)
    )
    return rows.index_select(0, owners * choices.stride(0) + places * CHOICE_SIZE)
