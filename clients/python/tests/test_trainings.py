"""Which of a job's trainings get the same folder of saves."""

from __future__ import annotations

import tempfile
import unittest
from pathlib import Path

from weft._trainings import claim


class TrainingsTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)

    def begin(self, attempt: int, command: str, variables: str = "", order: int = 1) -> int:
        folder, _ = claim(self.root, str(attempt), order, command.split(), variables.encode().split())
        return int(folder.removeprefix("training-"))

    def test_a_sweep_keeps_its_runs_apart_in_any_order(self) -> None:
        self.assertEqual([self.begin(1, f"train.py {rate}") for rate in "abc"], [1, 2, 3])
        self.assertEqual([self.begin(2, f"train.py {rate}") for rate in "cab"], [3, 1, 2])

    def test_a_sweep_over_a_variable_keeps_its_runs_apart(self) -> None:
        for attempt in (1, 2):
            self.assertEqual([self.begin(attempt, "train.py", f"LR={rate} HOST={attempt}") for rate in "ab"], [1, 2])

    def test_arguments_may_change_between_attempts(self) -> None:
        for attempt in (1, 2, 3):
            self.assertEqual([self.begin(attempt, f"/{attempt}/train.py {rate} {attempt}") for rate in "ab"], [1, 2])

    def test_a_launcher_may_start_a_crashed_command_again(self) -> None:
        for restart in (0, 1):
            self.assertEqual(self.begin(1, "train.py", f"TORCHELASTIC_RESTART_COUNT={restart}"), 1)

    def test_a_restarted_script_does_not_give_its_first_training_the_saves_of_its_second(self) -> None:
        self.assertEqual([self.begin(1, "train.py", order=order) for order in (1, 2)], [1, 2])
        (self.root / "training-1" / "finished-1").touch()
        self.assertEqual([self.begin(1, "train.py", order=order) for order in (1, 2)], [3, 2])

    def test_a_new_training_does_not_take_the_folder_of_a_skipped_one(self) -> None:
        self.assertEqual([self.begin(1, f"train.py {rate}") for rate in "ab"], [1, 2])
        self.assertEqual([self.begin(2, f"train.py {rate}") for rate in "bc"], [2, 3])
        self.assertEqual(self.begin(3, "tune.py"), 4)
