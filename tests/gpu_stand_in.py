"""A pretend GPU, which computes on the CPU. Like CUDA it refuses to mix devices, and it counts the waits for it.

Torch's backend cannot be taken away again, so this is for a process of its own.
"""

from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

from hearts_agents.runtime.ranks import Ranks

torch.utils.backend_registration._setup_privateuseone_for_python_backend("pretend")
DEVICE, CPU, aten = torch.device("pretend", 0), torch.device("cpu"), torch.ops.aten
# On CUDA these wait: their results are numbers, or have sizes that depend on the data, or are checked on the host.
WAITING = {
    *("_local_scalar_dense", "equal", "is_nonzero", "nonzero", "masked_select", "bincount", "repeat_interleave"),
    *("unique_consecutive", "_unique2", "unique_dim", "_linalg_eigh"),
}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
counts = Counter()


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        with torch.inference_mode(False):
            tensor = cls._make_wrapper_subclass(
                cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype, device=DEVICE
            )
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return run(operation, args, kwargs or {})

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        return torch.nn.Parameter(copy, self.requires_grad) if isinstance(self, torch.nn.Parameter) else copy

    def tolist(self):
        return self.cpu().tolist()


class Factories(TorchDispatchMode):
    """Catches what makes a tensor on the device from none that is there."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return run(operation, args, kwargs or {})


def pinned(tensor):
    tensor.untyped_storage().is_pinned_here = True
    return tensor


def run(operation, args, kwargs):
    name, leaves = operation.overloadpacket.__name__, tree_leaves((args, kwargs))
    if name in ("_pin_memory", "pin_memory"):
        return args[0] if hasattr(args[0].untyped_storage(), "is_pinned_here") else pinned(args[0].clone())
    tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
    there, here = ([each for each in tensors if isinstance(each, OnDevice) == far] for far in (True, False))
    if not there and not any(isinstance(leaf, torch.device) and leaf.type == DEVICE.type for leaf in leaves):
        return (
            pinned(operation(*args, **kwargs | {"pin_memory": False}))
            if kwargs.get("pin_memory")
            else operation(*args, **kwargs)
        )
    with Factories():
        if (decomposed := operation.decompose(*args, **kwargs)) is not NotImplemented:
            return decomposed

    counts["operations"] += 1
    lands_there = isinstance(args[0], OnDevice) if name == "copy_" else (kwargs.get("device") or DEVICE) != CPU
    if name in ("_to_copy", "copy_") and here and lands_there:
        non_blocking = kwargs.get("non_blocking") or args[2:] == (True,)
        counts["queued" if non_blocking and hasattr(here[0].untyped_storage(), "is_pinned_here") else "blocking"] += 1
    elif name in WAITING or (name in ("_to_copy", "copy_") and not lands_there):
        counts["blocking"] += 1
    elif name in INDEXING and isinstance(args[0], OnDevice):
        indices = [each for each in args[1] if each is not None]
        counts["blocking"] += sum(not isinstance(each, OnDevice) or each.dtype == torch.bool for each in indices)
    elif any(each.ndim for each in here):
        raise RuntimeError(f"{operation} expected all tensors to be on the same device")

    plain_args, plain_kwargs = tree_map_only(OnDevice, lambda tensor: tensor.held, (args, kwargs))
    with torch.inference_mode(False), torch.no_grad():
        result = operation(*plain_args, **plain_kwargs | ({"device": CPU} if "device" in kwargs else {}))
    if not lands_there:
        return result
    return return_and_correct_aliasing(operation, args, kwargs, tree_map_only(torch.Tensor, OnDevice, result))


def waits_in(work):
    counts.clear()
    work()
    return counts["blocking"]


def install():
    """From here on, `cuda` and `auto` mean this device."""
    torch.cuda.device_count = lambda: 1
    Ranks.device = lambda self, name: CPU if name == "cpu" else DEVICE
    Factories().__enter__()
