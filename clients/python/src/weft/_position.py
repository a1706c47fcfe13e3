"""A rank's place in an epoch, and the way back to it in a new process."""

from __future__ import annotations

import random
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset

from weft._saves import say

# Loading an epoch's earlier batches again also brings back the random state of the loader's workers. That is worth
# this long. After it the remaining batches are skipped, or a job with long epochs might never catch up.
REPLAY_SECONDS = 30.0

# Both libraries may load one batch ahead, so the last batch and the next come from the last two fetches.
_RECENT_FETCHES = 2


class Position:
    """Watches the fetches of one epoch without changing what they give. Make it just before the loaders' `iter`."""

    def __init__(self, loaders: Iterable[Any]) -> None:
        self._loaders = [_plain(loader) for loader in loaders]
        self._start: dict[str, Any] = {
            "random": _random_state(),
            "generators": {key: generator.get_state() for key, generator in _generators(self._loaders).items()},
            "workers": [has_workers(loader) for loader in self._loaders],
        }
        self._taken = 0
        # The random state before the first fetch, which may shuffle, and before the recent ones.
        self._before: dict[int, Any] = {}
        self._last: Any = None

    def take(self, batches: Iterator[Any]) -> Any:
        before = _random_state()
        self._last = next(batches)
        self._before[self._taken] = before
        if self._taken > _RECENT_FETCHES:
            self._before.pop(self._taken - _RECENT_FETCHES, None)
        self._taken += 1
        return self._last

    def state(self) -> dict[str, Any]:
        return {"start": self._start, "taken": self._taken, "before": self._before, "last": _checksum(self._last)}

    def replay(self, state: dict[str, Any], begin: Callable[[], Iterator[Any]]) -> Iterator[Any]:
        """Begins the saved epoch again, and returns its batches from the saved place on."""
        self._start, self._taken, self._before = state["start"], state["taken"], state["before"]
        only = self._loaders[0] if len(self._loaders) == 1 else None
        field = "sampler" if getattr(only, "batch_sampler", None) is None else "batch_sampler"
        skipper = _Skipper(getattr(only, field, None))
        # A DataLoader refuses a new sampler by assignment.
        fields = vars(only) if isinstance(only, DataLoader) and not isinstance(only.dataset, IterableDataset) else {}
        fields[field] = skipper
        try:
            self._rewind()
            skipper.may_skip = self._taken - _RECENT_FETCHES - 1
            batches = begin()
            self._fetch_again(batches, skipper)
        finally:
            fields[field] = skipper.sampler
        if _checksum(self._last) != state["last"]:
            say(
                f"warning: batch {self._taken} of this epoch is not what it was before the stop, so the run will not"
                " match an unbroken one bit for bit. That is harmless if only random augmentation differs. If the"
                " loader's order does not follow from the epoch and the seeds, this epoch repeats some examples and"
                " misses others."
            )
        return batches

    def _rewind(self) -> None:
        # Starting workers draws a random number, so persistent ones must be running now only if they were then.
        for loader, had_workers in zip(self._loaders, self._start["workers"], strict=True):
            if has_workers(loader):
                loader._iterator = None
            if had_workers:
                start_workers(loader)
        for key, generator in _generators(self._loaders).items():
            if key in self._start["generators"]:
                generator.set_state(self._start["generators"][key])
        _set_random_state(self._start["random"])

    def _fetch_again(self, batches: Iterator[Any], skipper: _Skipper) -> None:
        fetched = 0
        while (index := fetched + skipper.skipped) < self._taken:
            if index in self._before:
                _set_random_state(self._before[index])
            try:
                self._last = next(batches)
            except StopIteration:
                raise RuntimeError(
                    f"cannot resume after batch {self._taken} of the epoch: the loader now ends after {index}"
                ) from None
            fetched += 1


class _Skipper:
    """A sampler that, in one pass, leaves out its first `may_skip` batches once the time for a replay is up."""

    def __init__(self, sampler: Any) -> None:
        self.sampler = sampler
        self.may_skip = 0
        self.skipped = 0

    def __len__(self) -> int:
        return len(self.sampler)

    def __iter__(self) -> Iterator[Any]:
        # A sampler may shuffle in `iter` or at its first batch, and must do so at the same moment as ever.
        return self._pass(iter(self.sampler))

    def _pass(self, batches: Iterator[Any]) -> Iterator[Any]:
        may_skip, self.may_skip = self.may_skip, 0
        deadline = time.monotonic() + REPLAY_SECONDS
        for index, batch in enumerate(batches):
            if 0 < index < may_skip and time.monotonic() >= deadline:
                self.skipped += 1
            else:
                yield batch


def has_workers(loader: Any) -> bool:
    """Whether the loader's persistent workers are running."""
    return isinstance(loader, DataLoader) and _plain(loader)._iterator is not None


def start_workers(loader: Any) -> None:
    iter(_plain(loader))


def random_state(device: torch.device) -> tuple[Any, Any]:
    return _random_state(), torch.cuda.get_rng_state(device) if device.type == "cuda" else None


def set_random_state(state: tuple[Any, Any], device: torch.device) -> None:
    host, gpu = state
    _set_random_state(host)
    if gpu is not None and device.type == "cuda":
        torch.cuda.set_rng_state(gpu, device)


def _random_state() -> tuple[Any, Any, Any]:
    numpy = sys.modules.get("numpy")
    return random.getstate(), torch.get_rng_state(), numpy.random.get_state() if numpy else None


def _set_random_state(state: tuple[Any, Any, Any]) -> None:
    of_python, of_torch, of_numpy = state
    random.setstate(of_python)
    torch.set_rng_state(of_torch)
    if of_numpy is not None:
        sys.modules["numpy"].random.set_state(of_numpy)


def _plain(loader: Any) -> Any:
    """The DataLoader inside one of Accelerate's."""
    return getattr(loader, "base_dataloader", loader)


def _generators(loaders: list[Any]) -> dict[tuple[int, int], torch.Generator]:
    found = {}
    for index, loader in enumerate(loaders):
        batch_sampler = getattr(loader, "batch_sampler", None)
        if isinstance(batch_sampler, _Skipper):
            batch_sampler = batch_sampler.sampler
        owners = [loader, getattr(loader, "sampler", None), batch_sampler, getattr(batch_sampler, "sampler", None)]
        for place, owner in enumerate(owners):
            generator = getattr(owner.sampler if isinstance(owner, _Skipper) else owner, "generator", None)
            if isinstance(generator, torch.Generator):
                found[index, place] = generator
    return found


def _checksum(batch: Any) -> Any:
    """Covers the dense tensors and the strings of a batch."""
    if isinstance(batch, Mapping):
        return {key: _checksum(value) for key, value in batch.items()}
    if isinstance(batch, list | tuple):
        return [_checksum(item) for item in batch]
    if isinstance(batch, torch.Tensor) and batch.layout == torch.strided and not batch.is_nested and batch.numel():
        data = bytearray(batch.numel() * batch.element_size())
        torch.frombuffer(data, dtype=batch.dtype).copy_(batch.detach().reshape(-1))
        return zlib.crc32(data)
    return batch if isinstance(batch, str) else None
