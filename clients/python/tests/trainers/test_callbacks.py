"""Stops and resumes trainings of the real libraries. Each rank is a fork, since importing them takes seconds."""

from __future__ import annotations

import gc
import json
import multiprocessing
import os
import shutil
import signal
import socket
import sys
import tempfile
import unittest
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader
from trainings import Examples, LoaderWithState, OnBatch, Stream, shuffled, with_huggingface, with_lightning

import weft._position
import weft.lightning

Training = Callable[[OnBatch], Any]

PATIENCE_SECONDS = 120
BOTH: dict[str, Training] = {"huggingface": with_huggingface, "lightning": with_lightning}
TWO_RANKS: dict[str, Callable[..., Any]] = {
    "huggingface": partial(with_huggingface, ddp_backend="gloo"),
    "lightning": partial(with_lightning, strategy="ddp", num_nodes=2, devices=1),
}


@dataclass
class Attempt:
    codes: list[int | None]
    weights: list[str]
    output: str


class Job:
    """Plays Weft's part. Each rank is a host with its own request file, and only the last is ever asked."""

    def __init__(self, folder: Path, training: Training, ranks: int, shared: bool) -> None:
        self.folder = folder
        self.training = training
        self.ranks = ranks
        self.shared = shared
        self.attempts = 0

    def checkpoints(self, rank: int = 0) -> Path:
        return self.folder / f"checkpoints-{0 if self.shared else rank}"

    def saves(self, rank: int = 0) -> list[str]:
        return sorted(path.name for path in self.checkpoints(rank).glob("*/*") if path.is_dir())

    @property
    def request(self) -> Path:
        return self.folder / f"request-{self.ranks - 1}"

    def run(self, *save_at: int, stop: bool = False, in_weft: bool = True, again: bool = False) -> Attempt:
        """Asks during each of these steps, counted from 1. With `stop`, SIGTERM follows the last answer."""
        self.attempts += not again
        self.request.unlink(missing_ok=True)
        work = Path(tempfile.mkdtemp(dir=self.folder))
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = server.getsockname()[1]
        ranks = [
            multiprocessing.get_context("fork").Process(target=self._rank, args=(n, work, port, save_at, stop, in_weft))
            for n in range(self.ranks)
        ]
        for rank in ranks:
            rank.start()
        for rank in ranks:
            rank.join(PATIENCE_SECONDS)
            rank.kill()
        weights = [path.read_text() for path in sorted(work.glob("weights-*"))]
        return Attempt([rank.exitcode for rank in ranks], weights, (work / "output.txt").read_text())

    def _rank(self, rank: int, work: Path, port: int, save_at: tuple[int, ...], stop: bool, in_weft: bool) -> None:
        os.chdir(work)
        output = os.open("output.txt", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output, stream.fileno())
        torch.set_num_threads(1)
        if in_weft:
            self.checkpoints(rank).mkdir(exist_ok=True)
            os.environ["WEFT_CHECKPOINT_DIR"] = str(self.checkpoints(rank))
            os.environ["WEFT_CHECKPOINT_REQUEST"] = str(self.folder / f"request-{rank}")
            os.environ["WEFT_ATTEMPT"] = str(self.attempts)
        if self.ranks > 1:
            os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port), GLOO_SOCKET_IFNAME="lo")
            os.environ.update(WORLD_SIZE=str(self.ranks), RANK=str(rank), NODE_RANK=str(rank))
            os.environ.update(LOCAL_RANK="0", LOCAL_WORLD_SIZE="1", OMP_NUM_THREADS="1")

        def on_batch(steps_done: int) -> None:
            if stop and steps_done == save_at[-1]:
                for worker in multiprocessing.active_children():
                    worker.kill()
                signal.raise_signal(signal.SIGTERM)
            if steps_done + 1 in save_at and rank == self.ranks - 1:
                self.request.touch()

        model = self.training(on_batch)
        Path(f"weights-{rank}").write_text(repr([weight.tolist() for weight in model.parameters()]))


class CallbacksTest(unittest.TestCase):
    def job(self, training: Training, ranks: int = 1, shared: bool = True) -> Job:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Job(Path(folder.name), training, ranks, shared)

    def finish(self, job: Job, *save_at: int, **options: bool) -> Attempt:
        attempt = job.run(*save_at, **options)
        self.assertEqual(attempt.codes, [0] * job.ranks, attempt.output)
        return attempt

    def stop(self, job: Job, *save_at: int) -> Attempt:
        attempt = job.run(*save_at, stop=True)
        self.assertEqual(attempt.codes, [-signal.SIGTERM] * job.ranks, attempt.output)
        self.assertEqual(attempt.weights, [])
        self.assertIn(f"saved at step {save_at[-1]}\n", attempt.output)
        self.assertFalse(job.request.exists())
        return attempt

    def assert_resumes_exactly(self, job: Job, *stops: int) -> None:
        unbroken = self.finish(job, in_weft=False)
        self.assertFalse(job.checkpoints().exists())
        output = "".join(self.stop(job, step).output for step in stops)
        self.assert_ends_like(unbroken, job, stops[-1])
        self.assertNotIn("weft: warning", output)

    def assert_ends_like(self, unbroken: Attempt, job: Job, step: int) -> None:
        resumed = self.finish(job)
        self.assertIn(f"resuming at step {step}\n", resumed.output)
        self.assertNotIn("weft: warning", resumed.output)
        self.assertEqual(resumed.weights, unbroken.weights)

    def test_stops_within_an_epoch_after_a_validation_and_between_epochs(self) -> None:
        for library, training in BOTH.items():
            with self.subTest(library):
                self.assert_resumes_exactly(self.job(training), 1, 2, 5, 8, 14)

    def test_two_hosts_with_one_folder_of_which_one_is_asked(self) -> None:
        for library, training in TWO_RANKS.items():
            with self.subTest(library):
                self.assert_resumes_exactly(self.job(training, ranks=2), 4)

    def test_a_host_with_its_own_folder_that_is_a_save_behind_catches_up(self) -> None:
        for library, training in TWO_RANKS.items():
            with self.subTest(library):
                job = self.job(training, ranks=2, shared=False)
                unbroken = self.finish(job, in_weft=False)
                self.stop(job, 2)
                shutil.copytree(job.checkpoints(0), job.folder / "before")
                self.assertIn("resuming at step 2\n", self.stop(job, 5).output)
                shutil.rmtree(job.checkpoints(0))
                (job.folder / "before").rename(job.checkpoints(0))
                self.assert_ends_like(unbroken, job, 5)
                self.assertEqual([job.saves(0), job.saves(1)], [["save-2"], ["save-2"]])

    def test_another_number_of_ranks_carries_on_from_the_save(self) -> None:
        for library, training in TWO_RANKS.items():
            with self.subTest(library):
                job = self.job(training, ranks=2)
                self.stop(job, 4)
                job.training, job.ranks = BOTH[library], 1
                output = self.finish(job).output
                self.assertIn("resuming at step 4\n", output)
                self.assertIn("the number of ranks is now 1", output)

    def test_a_kill_within_a_save_leaves_the_previous_one_and_no_answer(self) -> None:
        def killed_in_save(training: Training, on_batch: OnBatch) -> Any:
            save = torch.save

            def save_or_die(*args: Any, **kwargs: Any) -> None:
                if os.path.exists(os.environ["WEFT_CHECKPOINT_REQUEST"]) and job.saves() != ["save-3"]:
                    signal.raise_signal(signal.SIGKILL)
                save(*args, **kwargs)

            torch.save = save_or_die
            return training(on_batch)

        for library, training in BOTH.items():
            with self.subTest(library):
                job = self.job(training)
                unbroken = self.finish(job, in_weft=False)
                self.stop(job, 1, 2, 3)
                self.assertEqual(job.saves(), ["save-3"])
                job.training = partial(killed_in_save, training)
                self.assertEqual(job.run(4).codes, [-signal.SIGKILL])
                self.assertTrue(job.request.exists())
                self.assertRegex(" ".join(job.saves()), r"^draft-4-\w+ save-3$")
                job.training = training
                self.assert_ends_like(unbroken, job, 3)

    def test_other_loaders(self) -> None:
        def seeded(rank: int) -> Any:
            return shuffled(rank, generator=torch.Generator().manual_seed(3))

        kept = {"num_workers": 1, "persistent_workers": True}
        trainings: dict[str, Training] = {
            "huggingface, workers": partial(with_huggingface, dataloader_num_workers=1, eval_strategy="no"),
            "huggingface, persistent workers": partial(
                with_huggingface, noisy=False, dataloader_num_workers=1, dataloader_persistent_workers=True
            ),
            "huggingface, stream": partial(with_huggingface, stream=True, max_steps=12, gradient_accumulation_steps=2),
            "lightning, workers": partial(with_lightning, loader=partial(shuffled, num_workers=1)),
            "lightning, persistent workers": partial(
                with_lightning, loader=partial(shuffled, noisy=False, **kept), validation=kept
            ),
            "lightning, stream": partial(with_lightning, loader=lambda rank: DataLoader(Stream(), batch_size=2)),
            "lightning, own generator": partial(with_lightning, loader=seeded),
        }
        for name, training in trainings.items():
            with self.subTest(name):
                # Persistent workers start in the first epoch only, so that one differs from the rest.
                self.assert_resumes_exactly(self.job(training), *((3, 8) if "persistent" in name else (8,)))

    def test_each_rank_gets_its_own_loader_state_back(self) -> None:
        self.assert_resumes_exactly(self.job(partial(TWO_RANKS["lightning"], loader=LoaderWithState), 2), 4)

    def test_a_long_replay_skips_to_the_same_place(self) -> None:
        def impatient(training: Training, on_batch: OnBatch) -> Any:
            load, loaded = Examples.__getitem__, []

            def counted(examples: Examples, index: int) -> Any:
                loaded.append(index)
                return load(examples, index)

            def report(step: int) -> None:
                print(f"loaded {len(loaded)} by step {step}", flush=True)
                on_batch(step)

            weft._position.REPLAY_SECONDS = 0
            Examples.__getitem__ = counted  # type: ignore[method-assign]
            return training(report)

        # The first batch and the last three are loaded again, and then the next step's.
        for library, loaded in {"huggingface": 12, "lightning": 10}.items():
            with self.subTest(library):
                job = self.job(partial(impatient, BOTH[library]))
                self.assert_resumes_exactly(job, 9)
                self.assertIn(f"loaded {loaded} by step 9\n", self.finish(job).output)

    def test_a_long_replay_skips_to_the_same_place_with_workers(self) -> None:
        def impatient(on_batch: OnBatch) -> Any:
            weft._position.REPLAY_SECONDS = 0
            return with_lightning(on_batch, loader=partial(shuffled, noisy=False, num_workers=2))

        self.assert_resumes_exactly(self.job(impatient), 9)

    def test_the_best_model_and_the_patience_of_early_stopping_outlive_the_output_folder(self) -> None:
        # The loss falls, so by this measure the first evaluation stays the best.
        options: dict[str, Any] = {"greater_is_better": True, "save_steps": 2, "save_only_model": False}
        job = self.job(partial(with_huggingface, noisy=False, patience=4, load_best_model_at_end=True, **options))
        self.assert_resumes_exactly(job, 2, 3, 7)
        (state,) = job.checkpoints().glob("*/save-*/checkpoint-*/trainer_state.json")
        self.assertEqual(json.loads(state.read_text())["best_model_checkpoint"], "output/checkpoint-2")
        self.assertEqual(self.finish(job).output.count("'eval_loss'"), 2)

    def test_a_loader_whose_order_cannot_be_repeated_gets_a_warning(self) -> None:
        def unseeded(rank: int) -> Any:
            examples = Examples(noisy=False)
            examples.inputs += int.from_bytes(os.urandom(3), "big") / 2**24
            return DataLoader(examples, batch_size=2)

        job = self.job(partial(with_lightning, loader=unseeded))
        self.stop(job, 2)
        self.assertIn("batch 6 of this epoch is not what it was", self.finish(job).output)

    def test_a_second_training_of_a_job_does_not_resume_from_the_first(self) -> None:
        job = self.job(with_lightning)
        self.finish(job, 3)
        self.assertNotIn("resuming", self.finish(job, 7, again=True).output)
        self.assertIn("resuming at step 3\n", self.finish(job).output)
        self.assertIn("resuming at step 7\n", self.finish(job, again=True).output)

    def test_a_sweep_does_not_resume_from_a_run_that_crashed(self) -> None:
        def with_arguments(arguments: str, on_batch: OnBatch) -> Any:
            sys.argv = ["train.py", *arguments.split()]
            return with_lightning(on_batch, max_epochs=1)

        job = self.job(partial(with_arguments, "--lr 1e-2 --port 1"))
        self.stop(job, 2)
        job.training = partial(with_arguments, "--lr 1e-4 --port 1")
        self.assertNotIn("resuming", self.finish(job, again=True).output)
        job.training = partial(with_arguments, "--lr 1e-2 --port 2")
        output = self.finish(job).output
        self.assertIn("resuming at step 2\n", output)
        self.assertIn("made with other arguments", output)

    def test_lightning_stops_and_resumes_with_the_variables_of_sbatch(self) -> None:
        def under_sbatch(on_batch: OnBatch) -> Any:
            os.environ.update(SLURM_JOB_ID="7", SLURM_JOB_NAME="train", SLURM_NTASKS="1", SLURM_NNODES="1")
            os.environ.update(SLURM_PROCID="0", SLURM_LOCALID="0", SLURM_NODEID="0")
            return with_lightning(on_batch, max_epochs=1)

        job = self.job(under_sbatch)
        unbroken = self.finish(job, in_weft=False)
        # In this mode Lightning would bypass SIGTERM.
        self.assertIn("SLURM auto-requeueing enabled", self.stop(job, 2).output)
        self.assert_ends_like(unbroken, job, 2)

    def test_a_named_training_resumes_whatever_ran_before_it(self) -> None:
        job = self.job(with_lightning)
        self.finish(job, 3)
        job.training = partial(with_lightning, name="second")
        self.finish(job, 7, again=True)
        self.assertIn("resuming at step 7\n", self.finish(job).output)
        with self.assertRaisesRegex(ValueError, "slash"):
            weft.lightning.WeftCheckpoint(name="../other")


if __name__ == "__main__":
    # Otherwise each fork's garbage collector copies most of the libraries' memory.
    gc.freeze()
    unittest.main()
