"""The processes that `torchrun` starts. Without it there is one rank, and each exchange here does nothing."""

import contextlib
import ipaddress
import json
import os
import socket
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any, TypeVar

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from hearts_env import HeartsError

Outcome = TypeVar("Outcome")
MEETING_SECONDS = 300  # Torchrun starts the ranks together, so this need only cover their imports.
LOOKUP_SECONDS = 5  # A new machine's name may be a moment late.
_LOCAL_ADDR = "give torchrun on each machine --local-addr, with an address at which the others reach it"
_IFNAME = "on each machine, set GLOO_SOCKET_IFNAME to the interface that reaches the others"


class Ranks:
    def __init__(self) -> None:
        self.count, self.rank = int(os.environ.get("WORLD_SIZE", 1)), int(os.environ.get("RANK", 0))
        self.on_this_machine = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        self.attempt = int(os.environ.get("TORCHELASTIC_RESTART_COUNT", 0))
        launch = os.environ.get("TORCHELASTIC_RUN_ID")
        # The same through restarts, since torchrun itself lives on, and different for another launch.
        self.launch = None if launch is None else f"{launch}-{os.getppid()}"
        self._gpu_group: Any = None

    @property
    def writes(self) -> bool:
        return self.rank == 0

    @contextlib.contextmanager
    def joined(self, patience: timedelta | None = None) -> Iterator[None]:
        """`patience` is how long a rank waits for one that is alive and busy; half an hour unless given."""
        if self.count == 1:
            yield
            return
        if not dist.is_available():
            raise HeartsError(f"WORLD_SIZE is {self.count}, but this torch was built without torch.distributed")
        with _peers_alive():
            store = self._meet()
            dist.init_process_group("gloo", store=store, rank=self.rank, world_size=self.count, timeout=patience)
        try:
            yield
        finally:
            dist.destroy_process_group()

    def _meet(self) -> "dist.Store":
        host = os.environ.get("MASTER_ADDR")
        if not host:
            raise HeartsError(f"WORLD_SIZE is {self.count}, but MASTER_ADDR is not set; start the ranks with torchrun")
        address = _own_address_towards(host)
        try:
            store, _, _ = next(dist.rendezvous("env://", timeout=timedelta(seconds=MEETING_SECONDS)))
        except RuntimeError as error:
            reason = str(error).partition("\n")[0]
            raise HeartsError(f"the ranks did not meet at {host} ({reason}); if all run, {_LOCAL_ADDR}") from None
        store = dist.PrefixStore(self._agree_on_attempt(store), store)
        self._check_interfaces(store, address)
        store.set_timeout(dist.constants.default_pg_timeout)  # NCCL meets there later, after a first batch.
        return store

    def _check_interfaces(self, store: "dist.Store", address: str) -> None:
        """Every rank refuses alike. Left to gloo, one would fail obscurely and another wait for half an hour."""
        store.set(f"place/{self.rank}", json.dumps([address, *_interface_faults()]))
        places = [json.loads(store.get(f"place/{rank}")) for rank in range(self.count)]
        addresses, unknown, loopback = zip(*places, strict=True)
        apart = self.count > self.on_this_machine and len(set(addresses)) > 1  # Several nodes may share a machine.
        if fault := next(filter(None, unknown + (loopback if apart else ())), None):
            store.set(f"told/{self.rank}", "")
            if self.writes:  # The store may end with this rank.
                store.wait([f"told/{rank}" for rank in range(self.count)])
            raise HeartsError(fault)

    def _agree_on_attempt(self, store: "dist.Store") -> str:
        """A fresh name: torchrun's store outlives a restart, with the dead ranks' addresses in it.

        Each machine counts its restarts alone, so the first rank makes one up, and answers calls until all have it.
        """
        name = uuid.uuid4().hex
        if not self.writes:
            store.set(f"call/{self.rank}", name)
            name = store.get(f"answer/{name}").decode()
            store.add(f"heard/{name}", 1)
            return name
        while store.add(f"heard/{name}", 0) < self.count - 1:
            for rank in range(1, self.count):
                store.set(f"answer/{store.get(f'call/{rank}').decode()}", name)
            time.sleep(0.05)
        return name

    def device(self, name: str) -> torch.device:
        """`auto` never takes MPS, where so small a network may well be slower."""
        if name == "mps" and not torch.backends.mps.is_available():
            raise HeartsError("device is mps, but this machine's torch has no MPS device")
        if name not in ("auto", "cuda"):
            return torch.device(name)
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        # Every rank must choose alike.
        if fault := next(filter(None, self.gather(self._fault_of(device))), None):
            if name == "auto":
                return torch.device("cpu")
            raise HeartsError(f"device is cuda, but {fault}")
        torch.cuda.set_device(device)
        if self.count > 1:
            self._gpu_group = dist.new_group(backend="nccl")
        return device

    def _fault_of(self, gpu: torch.device) -> str | None:
        """Torch also counts a GPU whose driver is too old, or that its build has no code for. So try it."""
        if (found := torch.cuda.device_count()) < self.on_this_machine:
            return f"torch finds {found} GPU(s) for {self.on_this_machine} process(es)"
        try:
            torch.ones(2, device=gpu).sum().item()
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            return f"torch cannot use the GPU: {reason}"
        return None

    def add_up(self, tensor: Tensor) -> Tensor:
        if self.count == 1:
            return tensor
        summed = tensor if tensor.is_cuda else tensor.cpu()
        with _peers_alive():
            dist.all_reduce(summed, group=self._gpu_group if tensor.is_cuda else None)
        return summed.to(tensor.device)

    def broadcast(self, tensors: list[Tensor]) -> None:
        """Give them the first rank's values, bit for bit, in one exchange."""
        if self.count == 1 or not tensors:
            return
        flat = torch.cat([each.contiguous().view(-1).view(torch.uint8) for each in tensors])
        flat = flat if flat.is_cuda else flat.cpu()
        with _peers_alive():
            dist.broadcast(flat, 0, group=self._gpu_group if flat.is_cuda else None)
        for tensor, part in zip(tensors, flat.split([each.nbytes for each in tensors]), strict=True):
            tensor.copy_(part.clone().view(tensor.dtype).view(tensor.shape))

    def add_up_numbers(self, numbers: Any) -> np.ndarray:
        return self.add_up(torch.tensor(np.asarray(numbers, float))).numpy()

    def gather(self, own: Outcome) -> list[Outcome]:
        gathered = [own] * self.count
        if self.count > 1:
            with _peers_alive():
                dist.all_gather_object(gathered, own)
        return gathered

    def by_writer(self, work: Callable[[], Outcome]) -> Outcome:
        """Do this on the first rank alone. Every rank gets its outcome, or its error."""
        if self.count == 1:
            return work()
        message: list[Any] = [None]
        if self.writes:
            try:
                message = [work()]
            except (HeartsError, OSError) as error:
                message = [HeartsError(str(error))]
        with _peers_alive():
            dist.broadcast_object_list(message)
        if isinstance(message[0], HeartsError):
            raise message[0]
        return message[0]


@contextlib.contextmanager
def _peers_alive() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise HeartsError(f"lost touch with another rank: {str(error).splitlines()[0]}") from None


def _own_address_towards(host: str) -> str:
    """The same for all ranks on a machine, and different on another, which a host's name need not be."""
    deadline = time.monotonic() + LOOKUP_SECONDS
    while True:
        for family, address in _addresses_of(host):
            with contextlib.suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
                probe.connect((address, 1))  # This only picks a route: nothing is sent.
                return probe.getsockname()[0]
        if time.monotonic() > deadline:
            raise HeartsError(f"{socket.gethostname()} cannot find the first rank's machine, {host}; {_LOCAL_ADDR}")
        time.sleep(0.5)


def _addresses_of(host: str) -> list[tuple[int, str]]:
    try:
        return [(found[0], str(found[4][0])) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


def _interface_faults() -> tuple[str | None, str | None]:
    """Why gloo would fail on this machine, and why it would listen where no other machine reaches it, if it would."""
    host, named = socket.gethostname(), [name for name in os.environ.get("GLOO_SOCKET_IFNAME", "").split(",") if name]
    if named:
        known = [name for _, name in socket.if_nameindex()] if os.name == "posix" else named  # Windows has other names.
        if unknown := [name for name in named if name not in known]:
            return f"GLOO_SOCKET_IFNAME names {unknown[0]}, but {host} has only {', '.join(known)}", None
        return None, f"GLOO_SOCKET_IFNAME is loopback on {host}; {_IFNAME}" if {"lo", "lo0"} & {*named} else None
    # As gloo chooses: the first address of the host's name that it can bind, or else loopback.
    for family, address in _addresses_of(host):
        with contextlib.suppress(OSError), socket.socket(family) as probe:
            probe.bind((address, 0))
            if not ipaddress.ip_address(address).is_loopback:
                return None, None
            break
    return None, f"the name {host} leads gloo to loopback, which other machines cannot reach; {_IFNAME}, such as eth0"
