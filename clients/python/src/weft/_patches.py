"""Temporary changes to a trainer, for the moments at which its library calls no callback."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def patched(target: object, **attributes: object) -> Iterator[None]:
    """Replaces attributes or methods of this one object."""
    own = vars(target)
    before = {name: own[name] for name in attributes if name in own}
    own.update(attributes)
    try:
        yield
    finally:
        for name in attributes:
            del own[name]
        own.update(before)


def require(library: str, version: str, oldest: tuple[int, int]) -> None:
    if tuple(int(part) for part in version.split(".")[:2]) < oldest:
        raise RuntimeError(f"Weft's checkpoints need {library} {oldest[0]}.{oldest[1]} or later, and this is {version}")
