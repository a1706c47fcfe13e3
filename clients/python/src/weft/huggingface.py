"""Cooperative checkpoints for Hugging Face's `Trainer`: call `attach(trainer)` before `trainer.train()`."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers

from weft._patches import patched, require
from weft._position import Position, random_state, set_random_state, start_workers
from weft._saves import Saves, check_name, in_weft

__all__ = ["attach"]

_BEST = "best"


def attach(trainer: transformers.Trainer, *, name: str | None = None) -> None:
    """Makes `trainer.train()` save when Weft asks, and resume from the newest save. Outside Weft it does nothing.

    The library gives a callback no way to resume, so this takes the trainer and adds the callback itself.
    A job's trainings are told apart by their commands and their order, unless each has a `name`.
    """
    check_name(name)
    if not in_weft():
        return
    require("transformers", transformers.__version__, (5, 0))
    # A second call replaces the first.
    train = getattr(trainer.train, "without_weft", trainer.train)

    def train_with_saves(resume_from_checkpoint: Any = None, trial: Any = None, *args: Any, **kwargs: Any) -> Any:
        if trial is not None:
            raise ValueError("Weft cannot resume a hyperparameter search; submit each trial as a job")
        saves = Saves(name, trainer.args.device)
        callback = _WeftCheckpoint(trainer, saves)
        with ExitStack() as undo:
            trainer.add_callback(callback)
            undo.callback(trainer.remove_callback, callback)
            undo.enter_context(patched(trainer, get_batch_samples=callback.get_batch_samples))
            if saves.newest:
                _accept_numbered_cpu()
                checkpoint = next(saves.newest.glob("checkpoint-*"))
                resume_from_checkpoint = str(checkpoint)
                if trainer.is_world_process_zero():
                    _put_best_back(checkpoint)
                saves.wait_for_all()
                undo.enter_context(patched(trainer.args, restore_callback_states_from_checkpoint=True))
            if callback.saved:
                # The trainer would do this after the first fetch, and so undo that fetch's draws.
                undo.enter_context(patched(trainer, _load_rng_state=lambda checkpoint: None))
            result = train(resume_from_checkpoint, None, *args, **kwargs)
        saves.finish()
        return result

    vars(train_with_saves)["without_weft"] = train
    trainer.train = train_with_saves


class _WeftCheckpoint(transformers.TrainerCallback):
    """Saves just before a step's batches are fetched, when the last step's evaluation and logging are done too."""

    def __init__(self, trainer: transformers.Trainer, saves: Saves) -> None:
        self._trainer = trainer
        self._saves = saves
        self._get_batch_samples = trainer.get_batch_samples
        self.saved = saves.own_state()
        self._loader: Any = None
        self._batches: Iterator[Any] | None = None
        self._position: Position | None = None
        self._epoch: int | None = None
        self._step = 0

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._loader = kwargs["train_dataloader"]
        self._epoch = None
        self._step = state.global_step
        if self._saves.newest:
            self._saves.announce(f"resuming at step {state.global_step}")

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._batches = None

    def get_batch_samples(self, batches: Iterator[Any], *args: Any, **kwargs: Any) -> Any:
        if self._batches is None:
            self._batches = self._begin_epoch(batches)
        step = self._trainer.state.global_step
        if step != self._step:
            self._step = step
            if self._saves.asked():
                self._saves.save(step, self._write, self._own_state())
        return self._get_batch_samples(self._batches, *args, **kwargs)

    def _begin_epoch(self, batches: Iterator[Any]) -> Iterator[Any]:
        trainer, saved = self._trainer, self.saved if self._epoch is None else None
        mid_epoch = self._epoch is None and bool((trainer.state.epoch or 0) % 1)
        if self._epoch is not None:
            self._epoch += 1
        else:
            self._epoch = saved["epoch"] if saved else int(trainer.state.epoch or 0)
        # With several ranks, the loader that the trainer makes to skip batches does not pass the epoch to its sampler.
        if hasattr(self._loader, "set_epoch"):
            self._loader.set_epoch(self._epoch)
        position = self._position = Position([self._loader])
        if saved and saved["position"] and not trainer.args.ignore_data_skip:
            batches = position.replay(saved["position"], lambda: iter(self._loader))
        elif mid_epoch:
            # The trainer skips batches by itself, so they cannot be counted here until the next epoch.
            self._position = None
        if saved:
            for key in saved["evaluation_workers"]:
                start_workers(trainer.get_eval_dataloader(None if key == "eval" else key))
            set_random_state(saved["random"], trainer.args.device)
        return _taken(position, batches)

    def _own_state(self) -> dict[str, Any]:
        return {
            "epoch": self._epoch,
            "position": self._position.state() if self._position else None,
            "random": random_state(self._trainer.args.device),
            "evaluation_workers": list(getattr(self._trainer, "_eval_dataloaders", {})),
        }

    def _write(self, folder: Path) -> None:
        trainer = self._trainer
        with (
            patched(trainer, _get_output_dir=lambda trial: str(folder)),
            patched(trainer.args, save_only_model=False, push_to_hub=False, save_total_limit=None),
            # With any other strategy, a save on the best step makes the trainer point to this folder as its best model.
            patched(trainer.args, save_strategy=transformers.trainer_utils.SaveStrategy.NO),
        ):
            trainer._save_checkpoint(trainer.model_wrapped, None)
        # The next attempt may not have this one's output folder, and would then end with the last model.
        best = trainer.state.best_model_checkpoint
        if trainer.args.load_best_model_at_end and trainer.is_world_process_zero() and best and os.path.isdir(best):
            shutil.copytree(best, folder / _BEST, copy_function=_link_or_copy)


def _put_best_back(checkpoint: Path) -> None:
    kept = checkpoint.with_name(_BEST)
    if kept.exists():
        best = Path(json.loads((checkpoint / "trainer_state.json").read_text())["best_model_checkpoint"])
        if not best.exists():
            draft = best.with_name(f".{best.name}.new")
            shutil.copytree(kept, draft, dirs_exist_ok=True)
            draft.rename(best)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@cache
def _accept_numbered_cpu() -> None:
    """With several ranks on the CPU, the trainer loads its optimizer to `cpu:0`, a place that PyTorch does not know."""
    last_priority = 1000
    torch.serialization.register_package(
        last_priority, lambda storage: None, lambda storage, place: storage if place.startswith("cpu:") else None
    )


def _taken(position: Position, batches: Iterator[Any]) -> Iterator[Any]:
    while True:
        try:
            batch = position.take(batches)
        except StopIteration:
            return
        yield batch
