"""Packs a folder of code and uploads it."""

from __future__ import annotations

import gzip
import hashlib
import os
import stat
import tarfile
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO

from weft import _ignore
from weft._errors import WeftError
from weft._http import Http

_MAX_BYTES = 256 << 20
_MAX_ENTRIES = 50_000
_PIECE_BYTES = 256 << 10


def upload(http: Http, folder: Path) -> str:
    root = folder.resolve(strict=True)
    entries = scan(root)
    with tempfile.TemporaryFile() as archive:
        _pack(root, entries, archive)
        size = archive.tell()
        archive.seek(0)
        digest = hashlib.sha256()
        while piece := archive.read(_PIECE_BYTES):
            digest.update(piece)
        path = f"/v1/bundles/{digest.hexdigest()}"
        offset = http.json("PUT", path, {"size": size})["received"]
        while offset < size:
            archive.seek(offset)
            binary = {"Content-Type": "application/octet-stream"}
            received = http.json("PUT", f"{path}/content?offset={offset}", archive.read(_PIECE_BYTES), binary)
            if received["received"] <= offset:
                raise WeftError("the stack has lost a part of the upload: try again")
            offset = received["received"]
    return digest.hexdigest()


def scan(root: Path) -> list[tarfile.TarInfo]:
    """What an upload takes. Raises ValueError for a folder that is past a limit."""
    entries = list(islice(_walk(root, root, _ignore.above(root)), _MAX_ENTRIES + 1))
    if not entries:
        raise ValueError(f"{root} is empty, or .gitignore leaves out all of it")
    if len(entries) > _MAX_ENTRIES:
        raise ValueError(f"{root} has more than {_MAX_ENTRIES} files and folders: list some in .gitignore")
    if sum(entry.size for entry in entries) > _MAX_BYTES:
        largest = ", ".join(entry.name for entry in sorted(entries, key=lambda entry: -entry.size)[:5])
        raise ValueError(f"{root} holds more than {_MAX_BYTES >> 20}M. The largest files are {largest}")
    return entries


def _walk(root: Path, folder: Path, outer: list[_ignore.Rule]) -> Iterator[tarfile.TarInfo]:
    """An entry holds no time, owner or mode but "executable", so the same code always gives the same bytes."""
    rules = outer + _ignore.within(folder)
    for child in sorted(folder.iterdir()):
        found = child.lstat()
        if child.name == ".git" or _ignore.ignores(rules, child, stat.S_ISDIR(found.st_mode)):
            continue
        entry = tarfile.TarInfo(str(child.relative_to(root)))
        entry.mode = 0o755 if found.st_mode & stat.S_IXUSR else 0o644
        if stat.S_ISREG(found.st_mode):
            entry.size = found.st_size
            yield entry
        elif stat.S_ISLNK(found.st_mode):
            entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink(child)
            yield entry
        elif stat.S_ISDIR(found.st_mode):
            entry.type = tarfile.DIRTYPE
            yield entry
            yield from _walk(root, child, rules)


def _pack(root: Path, entries: list[tarfile.TarInfo], archive: IO[bytes]) -> None:
    with (
        gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=archive, mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w", encoding="utf-8") as tar,
    ):
        for entry in entries:
            if entry.isfile():
                with (root / entry.name).open("rb") as content:
                    tar.addfile(entry, content)
            else:
                tar.addfile(entry)
