"""Which folder of saves belongs to a training without a name, since a job may train several times."""

from __future__ import annotations

import hashlib
import itertools
import os
from contextlib import suppress
from pathlib import Path

# Launchers set these anew each time that they start the same program again.
_OF_THE_LAUNCH = (b"MASTER_", b"TORCHELASTIC_", b"SLURM_", b"OMPI_", b"PMI", b"PRTE_", b"OLDPWD=")


def first_environment() -> list[bytes]:
    """The variables that this process was started with. Libraries add ports and process ids to `os.environ`."""
    try:
        return Path("/proc/self/environ").read_bytes().split(b"\0")
    except OSError:
        # A process that has changed its user, or whose program has capabilities, may not read it.
        return [b"=".join(variable) for variable in os.environb.items()]


def claim(root: Path, attempt: str, order: int, argv: list[str], environment: list[bytes]) -> tuple[str, bool]:
    """The folder of a process's training number `order`, and whether it is new or has seen these arguments.

    Within an attempt, another command is another training. Between attempts the same training may have other
    arguments, such as an address or a path, so there the order decides when no arguments match.
    """
    variables = sorted(variable for variable in environment if not variable.startswith(_OF_THE_LAUNCH))
    program = _mark("program", order, Path(argv[0]).name)
    arguments = _mark("arguments", order, argv)
    launch = _mark("launch", order, argv, attempt, variables)
    begun = f"begun-{attempt}"

    numbers = sorted(int(folder.name.removeprefix("training-")) for folder in root.glob("training-*[0-9]"))
    marks = {number: {path.name for path in (root / f"training-{number}").iterdir()} for number in numbers}
    for number, has in marks.items():
        # A launcher or a loop has started the same command again after a crash.
        if launch in has and f"finished-{attempt}" not in has:
            return f"training-{number}", True

    # An earlier folder that this attempt has passed over is that of a training which it skipped.
    reached = max((number for number, has in marks.items() if begun in has), default=0)
    by_arguments = [number for number, has in marks.items() if arguments in has]
    by_order = [number for number, has in marks.items() if program in has and number > reached]
    candidates = itertools.chain(by_arguments, by_order, itertools.count(max(numbers, default=0) + 1))
    number = next(number for number in candidates if _create(root / f"training-{number}" / begun))
    for mark in (program, arguments, launch):
        (root / f"training-{number}" / mark).touch()
    return f"training-{number}", number in by_arguments or number not in marks


def _mark(kind: str, *parts: object) -> str:
    return f"{kind}-{hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]}"


def _create(path: Path) -> bool:
    """Of trainings that begin side by side, only one succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.touch(exist_ok=False)
        return True
    return False
