"""Copies a job's files. A host may send anything, so no name from a reply leads out of the destination."""

from __future__ import annotations

import os
import re
import uuid
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from weft._errors import WeftError
from weft._http import Http, query
from weft._views import Json

_PIECE_BYTES = 4 << 20
_TRIES = 3
_PLAIN_NAME = re.compile(r"(?!\.{1,2}\Z)[^/\0]+")


def download(http: Http, route: str, path: str, destination: str, attempt: int | None, host: str | None) -> Path:
    path = re.sub(r"(?<=[^/])/+$", "", path) or "."
    top = http.json("GET", route + query(path=path, attempt=attempt, host=host))
    target = Path(destination).resolve()
    (target if destination.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
    name = path.rpartition("/")[2]
    if target.is_dir() and _PLAIN_NAME.fullmatch(name):
        target /= name
    # The job may start another attempt meanwhile.
    _Copier(http, route, top["attempt"], top["host"]).copy(path, top["file"], target, 0)
    return target


@dataclass(frozen=True)
class _Copier:
    http: Http
    route: str
    attempt: int
    host: str

    def copy(self, path: str, file: Json, target: Path, depth: int) -> None:
        if file["type"] == "folder":
            self._copy_folder(path, target, depth)
        elif target.exists() and not (target.is_file() or target.is_symlink()):
            raise WeftError(f"cannot copy {path}, since {target} is not a plain file")
        elif file["type"] == "file":
            self._copy_file(path, file, target)
        elif file["type"] == "link" and _stays_inside(file["target"], depth):
            target.unlink(missing_ok=True)
            target.symlink_to(file["target"])
        else:
            warnings.warn(f"skipped {path!r}: a link out of the copy, a socket, a pipe or a device", stacklevel=1)

    def _copy_folder(self, path: str, target: Path, depth: int) -> None:
        if target.is_symlink():
            raise WeftError(f"cannot copy the folder {path}, since {target} is a link")
        target.mkdir(exist_ok=True)
        cursor = None
        while True:
            page = self._list(path, cursor)
            for entry in page["items"]:
                if not _PLAIN_NAME.fullmatch(entry["name"]):
                    raise WeftError(f"{entry['name']!r} in {path} is not a file's name")
                inner = f"{path}/{entry['name']}"
                # Some file systems ignore case.
                if entry["name"].lower() == ".git":
                    warnings.warn(f"skipped {inner!r}, since Git would run the hooks that it names", stacklevel=1)
                else:
                    self.copy(inner, entry, target / entry["name"], depth + 1)
            if (cursor := page["next"]) is None:
                return

    def _copy_file(self, path: str, file: Json, target: Path) -> None:
        """The file takes its name only once it is whole."""
        draft = target.with_name(f".weft-{uuid.uuid4()}")
        try:
            draft.touch(0o777 if file["executable"] else 0o666, exist_ok=False)
            for _ in range(_TRIES):
                with draft.open("wb") as out:
                    length = self._read(path, file["size"], out)
                before, file = file, self._list(path)["file"]
                if file["version"] == before["version"] and file["size"] == length:
                    os.replace(draft, target)
                    return
            raise WeftError(f"{path} kept changing while it was copied")
        finally:
            draft.unlink(missing_ok=True)

    def _read(self, path: str, size: int, out: IO[bytes]) -> int:
        while True:
            picked = query(path=path, attempt=self.attempt, host=self.host, offset=out.tell())
            if out.write(self.http.content(f"{self.route}/content{picked}")) < _PIECE_BYTES or out.tell() >= size:
                return out.tell()

    def _list(self, path: str, cursor: str | None = None) -> Json:
        return self.http.json("GET", self.route + query(path=path, attempt=self.attempt, host=self.host, cursor=cursor))


def _stays_inside(link: str, depth: int) -> bool:
    """Only the first steps may go up, since ".." after another link could lead anywhere."""
    steps = link.split("/")
    up = steps.count("..")
    return steps[0] != "" and up < depth and steps[:up] == [".."] * up
