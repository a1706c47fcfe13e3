"""Cooperative checkpoints for Lightning: add `WeftCheckpoint()` to the trainer's callbacks."""

from __future__ import annotations

import inspect
import signal
import sys
import threading
import warnings
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from weft._patches import patched, require
from weft._position import Position, has_workers, random_state, set_random_state, start_workers
from weft._saves import Saves, check_name, in_weft

__all__ = ["WeftCheckpoint"]

_FILE = "lightning.ckpt"

# The library comes under two names, and a trainer of one refuses the callbacks of the other.
_USES_OLD_NAME = "lightning" not in sys.modules and ("pytorch_lightning" in sys.modules or not find_spec("lightning"))
_pl: Any = import_module("pytorch_lightning" if _USES_OLD_NAME else "lightning.pytorch")


class WeftCheckpoint(_pl.Callback):
    """Makes `trainer.fit()` save when Weft asks, and resume from the newest save. Outside Weft it does nothing.

    A job's trainings are told apart by their commands and their order, unless each has a `name`.
    """

    def __init__(self, *, name: str | None = None) -> None:
        check_name(name)
        self._name = name
        self._fit: _Fit | None = None

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        if stage != "fit" or not in_weft():
            return
        require("Lightning", _pl.__version__, (2, 6))
        if "dataloader_iter" in inspect.signature(pl_module.training_step).parameters:
            raise ValueError("WeftCheckpoint cannot count the batches of a training_step that takes dataloader_iter")
        if sum(isinstance(callback, WeftCheckpoint) for callback in trainer.callbacks) > 1:
            raise ValueError("a trainer takes only one WeftCheckpoint")
        self._fit = _Fit(trainer, self, Saves(self._name, trainer.strategy.root_device))

    def on_fit_end(self, trainer: Any, pl_module: Any) -> None:
        if self._fit:
            self._fit.saves.finish()

    def on_exception(self, trainer: Any, pl_module: Any, exception: BaseException) -> None:
        self._detach()

    def teardown(self, trainer: Any, pl_module: Any, stage: str) -> None:
        self._detach()

    def _detach(self) -> None:
        if self._fit:
            self._fit.undo.close()
            self._fit = None


class _Fit:
    """Saves just before a batch is fetched, when the last step's validation and schedulers are done too.

    Lightning calls no callback at that moment, nor where it chooses a checkpoint or begins a pass over the loader.
    """

    def __init__(self, trainer: Any, callback: WeftCheckpoint, saves: Saves) -> None:
        self.saves = saves
        self.undo = ExitStack()
        self._trainer = trainer
        self._callback = callback
        self._resumes = saves.newest is not None
        self._step: int | None = None
        self._position = Position([])
        self._loop = loop = trainer.fit_loop
        self._load_loader_states = loop._load_combined_loader_states
        self._on_run_start = loop.epoch_loop.on_run_start
        self._advance = loop.epoch_loop.advance
        self.undo.enter_context(patched(loop, _load_combined_loader_states=self._before_first_pass))
        self.undo.enter_context(patched(loop.epoch_loop, on_run_start=self._begin_epoch, advance=self._train_batch))
        self._register_signal_handlers = trainer._signal_connector.register_signal_handlers
        self.undo.enter_context(patched(trainer._signal_connector, register_signal_handlers=self._leave_sigterm_alone))
        if saves.newest:
            self._load(saves.newest / _FILE)

    def _leave_sigterm_alone(self) -> None:
        """Lightning's handler exits with 0, as if it had finished, and with several ranks may hang in a broadcast."""
        handler = signal.getsignal(signal.SIGTERM)
        self._register_signal_handlers()
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)

    def _load(self, path: Path) -> None:
        connector = self._trainer._checkpoint_connector
        resume_start = connector.resume_start
        once = self.undo.enter_context(ExitStack())

        def resume_from_save(*args: Any, **kwargs: Any) -> None:
            once.close()
            # The job wrote this file itself, and its hyperparameters may be of any class.
            resume_start(str(path), weights_only=False)

        once.enter_context(patched(connector, resume_start=resume_from_save))
        warnings.filterwarnings("ignore", "You're resuming from a checkpoint that ended before the epoch ended")

    def _before_first_pass(self) -> None:
        self._load_loader_states()
        self._position = Position(self._loop._combined_loader.flattened)

    def _begin_epoch(self, fetcher: Any) -> None:
        loader = fetcher.combined_loader
        position, last_pass = Position(loader.flattened), loader._iterator
        self._on_run_start(fetcher)
        if loader._iterator is not last_pass:
            self._position = position

    def _train_batch(self, fetcher: Any) -> None:
        # A search for a learning rate or a batch size runs this loop with the callbacks taken away.
        if self._callback not in self._trainer.callbacks:
            self._advance(fetcher)
            return
        step = self._trainer.global_step
        if self._resumes:
            self._resumes = False
            self._resume(fetcher)
        # Between two optimizer steps there are accumulated gradients, which a checkpoint does not hold.
        if self._step not in (None, step) and self.saves.asked():
            self.saves.save(step, self._write, self._own_state(fetcher))
        self._step = step
        self._advance(_WatchedFetcher(fetcher, self._position))

    def _own_state(self, fetcher: Any) -> dict[str, Any]:
        trainer, loader = self._trainer, fetcher.combined_loader
        validation = self._loop.epoch_loop.val_loop._combined_loader
        states = loader._state_dicts()
        return {
            "random": random_state(trainer.strategy.root_device),
            "position": self._position.state(),
            "loaders": (states, fetcher.batches) if len(states) == len(loader.flattened) else None,
            "validation_workers": [has_workers(each) for each in validation.flattened]
            if validation is not None
            else [],
            "accumulation": trainer.accumulate_grad_batches,
            "metrics": dict(trainer.callback_metrics),
        }

    def _write(self, folder: Path) -> None:
        strategy = self._trainer.strategy
        writer = strategy.checkpoint_io
        # Weft must not be answered while a thread is still writing.
        if isinstance(writer, _pl.plugins.io.AsyncCheckpointIO):
            writer = writer.checkpoint_io
        with patched(strategy, _checkpoint_io=writer):
            self._trainer.save_checkpoint(folder / _FILE, weights_only=False)

    def _resume(self, fetcher: Any) -> None:
        trainer, epoch_loop = self._trainer, self._loop.epoch_loop
        self.saves.announce(f"resuming at step {trainer.global_step}")
        # Nothing was half done at the save. Loops that think otherwise skip a validation or a scheduler's step.
        epoch_loop.restarting = False
        for loop in (self._loop, epoch_loop, epoch_loop.val_loop):
            loop.on_iteration_done()
        saved = self.saves.own_state()
        if saved is None:
            return
        if saved["loaders"]:
            # Lightning has given every rank the state of rank 0's loaders.
            states, fetched_ahead = saved["loaders"]
            fetcher.combined_loader._load_state_dicts(states)
            iter(fetcher).batches[:0] = fetched_ahead
        else:
            self._position.replay(saved["position"], lambda: iter(fetcher))
        fetcher.fetched = epoch_loop.batch_progress.current.ready + len(fetcher.batches)
        if any(saved["validation_workers"]):
            self._start_validation_workers(saved["validation_workers"])
        trainer.accumulate_grad_batches = saved["accumulation"]
        trainer.callback_metrics.update(saved["metrics"])
        set_random_state(saved["random"], trainer.strategy.root_device)

    def _start_validation_workers(self, running: list[bool]) -> None:
        """Started later, they would draw a random number that an unbroken run does not."""
        loop = self._loop.epoch_loop.val_loop
        self._trainer.validating = True
        loop.setup_data()
        self._trainer.training = True
        for loader, was_running in zip(loop._combined_loader.flattened, running, strict=True):
            if was_running:
                start_workers(loader)


class _WatchedFetcher:
    def __init__(self, fetcher: Any, position: Position) -> None:
        self._fetcher = fetcher
        self._position = position

    def __next__(self) -> Any:
        return self._position.take(self._fetcher)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._fetcher, name)
