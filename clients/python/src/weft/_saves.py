"""The saves of one training, on which all its ranks agree whether or not their hosts share a folder."""

from __future__ import annotations

import itertools
import os
import secrets
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from weft._trainings import claim, first_environment
from weft.checkpoint import _sync

T = TypeVar("T")

_CHUNK_BYTES = 16 << 20

# Numbers the trainings without a name that this process begins.
_order = itertools.count(1)


def in_weft() -> bool:
    return bool(os.environ.get("WEFT_CHECKPOINT_DIR") and os.environ.get("WEFT_CHECKPOINT_REQUEST"))


def say(message: str) -> None:
    print(f"weft: {message}", file=sys.stderr, flush=True)


def check_name(name: str | None) -> None:
    if name is not None and (not name or "/" in name):
        raise ValueError(f"the name of a training must not be empty or hold a slash: {name!r}")


class Saves:
    """All ranks must call each method together.

    A save is written as a draft, and renamed to `save-N` once every file of every rank is in it. So any `save-N` in
    any host's folder is whole. In each folder one rank, its keeper, does the renaming and pruning.

    Ranks talk through the training's own process group, since a second one might not find a route between the hosts.
    """

    def __init__(self, name: str | None, device: torch.device) -> None:
        joined = dist.is_available() and dist.is_initialized()
        self._rank: int = dist.get_rank() if joined else 0
        self._width: int = dist.get_world_size() if joined else 1
        self._device = device
        self._request = Path(os.environ["WEFT_CHECKPOINT_REQUEST"])
        self._attempt = os.environ.get("WEFT_ATTEMPT", "1")
        root = Path(os.environ["WEFT_CHECKPOINT_DIR"])
        folder, same_arguments = (f"named-{name}", True) if name else self._claim(root)
        self._folder = root / folder
        self._token = self._gather(secrets.token_hex(8))[0]
        self._keeps = self._is_first_to_see(root)
        self._number = self._share_newest()
        if self.newest and not same_arguments:
            self.announce("this save was made with other arguments; if it is another training's, give each a name")

    @property
    def newest(self) -> Path | None:
        return self._folder / f"save-{self._number}" if self._number else None

    @property
    def _draft(self) -> Path:
        """No name is used twice, since an NFS client may remember which folder a name stood for."""
        return self._folder / f"draft-{self._number}-{self._token}"

    def own_state(self) -> dict[str, Any] | None:
        """What this rank added to the newest save. None without a save, or if the number of ranks has changed."""
        if self.newest is None:
            return None
        own = self.newest / f"rank-{self._rank}-of-{self._width}.pt"
        if not own.exists():
            self.announce(f"the number of ranks is now {self._width}, so this epoch's batches are divided anew")
            return None
        state: dict[str, Any] = torch.load(own, map_location="cpu", weights_only=False)
        return state

    def asked(self) -> bool:
        """Whether Weft has asked on any host. Hosts are asked moments apart, and must save at the same step."""
        if self._width == 1:
            return self._request.exists()
        asked = torch.tensor(int(self._request.exists()), device=self._device)
        dist.all_reduce(asked)
        return bool(asked.item())

    def save(self, step: int, write: Callable[[Path], object], own_state: dict[str, Any]) -> None:
        """Lets `write` fill a folder, makes that the newest save on every host, and then answers Weft."""
        self._number += 1
        if self._keeps:
            self._new_draft()
        self.wait_for_all()
        write(self._draft)
        torch.save(own_state, self._draft / f"rank-{self._rank}-of-{self._width}.pt")
        self.wait_for_all()
        self._complete(self._draft)
        self._commit()
        self.announce(f"saved at step {step}")
        self._request.unlink(missing_ok=True)
        # Otherwise a slow rank could delete a request that was made after the others had trained on.
        self.wait_for_all()

    def finish(self) -> None:
        """Makes this attempt's next training use other saves. These stay, as the job may yet be started again."""
        if self._rank == 0:
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / f"finished-{self._attempt}").touch()

    def announce(self, message: str) -> None:
        if self._rank == 0:
            say(message)

    def _claim(self, root: Path) -> tuple[str, bool]:
        """Rank 0 chooses for all, since the ranks' arguments may differ."""
        order = next(_order)
        own = claim(root, self._attempt, order, sys.argv, first_environment()) if self._rank == 0 else ("", True)
        return self._gather(own)[0]

    def _is_first_to_see(self, root: Path) -> bool:
        if self._width == 1:
            return True
        probes = [root / f".probe-{self._token}-{rank}" for rank in range(self._rank + 1)]
        probes[-1].touch()
        self.wait_for_all()
        first = not any(probe.exists() for probe in probes[:-1])
        self.wait_for_all()
        probes[-1].unlink()
        return first

    def _share_newest(self) -> int:
        """A kill between two hosts' renames leaves one of them a save behind, and it gets a copy here."""
        own = max((int(save.name.removeprefix("save-")) for save in self._folder.glob("save-*")), default=0)
        numbers = self._gather(own if self._keeps else None)
        self._number = max(number for number in numbers if number is not None)
        if self.newest and any(number not in (None, self._number) for number in numbers):
            behind = self._keeps and own != self._number
            if behind:
                self._new_draft()
            self._complete(self._draft if behind else self.newest)
            self._commit()
        return self._number

    def _new_draft(self) -> None:
        for unfinished in self._folder.glob("draft-*"):
            shutil.rmtree(unfinished, ignore_errors=True)
        self._draft.mkdir(parents=True)

    def _complete(self, save: Path) -> None:
        """Gives each keeper the files that only other keepers have."""
        files = [path for path in save.rglob("*") if path.is_file()] if self._keeps else []
        own = {str(path.relative_to(save)): path.stat().st_size for path in files}
        keepers = {rank: has for rank, has in enumerate(self._gather(own if self._keeps else None)) if has is not None}
        for name in sorted({name for has in keepers.values() for name in has}):
            holders = [rank for rank, has in keepers.items() if name in has]
            if len(holders) < len(keepers):
                self._copy(save / name, keepers[holders[0]][name], holders[0], self._keeps and name not in own)

    def _copy(self, path: Path, size: int, sender: int, receives: bool) -> None:
        with ExitStack() as files:
            source = files.enter_context(path.open("rb")) if self._rank == sender else None
            if receives:
                path.parent.mkdir(parents=True, exist_ok=True)
            target = files.enter_context(path.open("wb")) if receives else None
            for start in range(0, size, _CHUNK_BYTES):
                data = bytearray(min(_CHUNK_BYTES, size - start))
                if source and source.readinto(data) != len(data):
                    raise OSError(f"{path} became shorter while it was copied to the other hosts")
                view = torch.frombuffer(data, dtype=torch.uint8)
                chunk = view.to(self._device)
                dist.broadcast(chunk, sender)
                if target:
                    view.copy_(chunk)
                    target.write(data)

    def _commit(self) -> None:
        newest = self._folder / f"save-{self._number}"
        if self._keeps and not newest.exists():
            for path in [*self._draft.rglob("*"), self._draft]:
                _sync(path)
            self._draft.rename(newest)
            _sync(self._folder)
            _sync(self._folder.parent)
        self.wait_for_all()
        if self._keeps:
            for save in self._folder.glob("save-*"):
                if save != newest:
                    # NFS keeps a file that is still open. The next save tries again.
                    shutil.rmtree(save, ignore_errors=True)
        self.wait_for_all()

    def _gather(self, value: T) -> list[T]:
        values = [value] * self._width
        if self._width > 1:
            dist.all_gather_object(values, value)
        return values

    def wait_for_all(self) -> None:
        self._gather(None)
