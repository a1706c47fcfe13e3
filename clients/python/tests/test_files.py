"""Which files an upload takes, and what a hostile host's replies can do to a download."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Mapping
from pathlib import Path

import weft
from weft import _bundles, _files
from weft._http import Http
from weft._views import Json


class OneFolder(Http):
    """A stack for which every path is a folder with these entries, and every file holds an x."""

    def __init__(self, *entries: Json) -> None:
        self.entries = entries

    def json(self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None) -> Json:
        return {"attempt": 1, "host": "h", "file": {"type": "folder"}, "items": self.entries, "next": None}

    def content(self, path: str) -> bytes:
        return b"x"


class ChangingFile(OneFolder):
    """A stack whose one file has a new version whenever it is listed."""

    version = 0

    def json(self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None) -> Json:
        self.version += 1
        return {"attempt": 1, "host": "h", "file": {**entry("model"), "version": str(self.version)}}


def entry(name: str, kind: str = "file", target: str | None = None) -> Json:
    return {"name": name, "type": kind, "size": 1, "executable": False, "version": "1", "target": target}


class FilesTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def download(self, *entries: Json) -> None:
        _files.download(OneFolder(*entries), "/files", ".", str(self.folder / "dest"), None, None)

    @unittest.skipUnless(shutil.which("git"), "needs git")
    def test_an_upload_takes_the_files_that_git_would(self) -> None:
        subprocess.run(["git", "init", "-q"], cwd=self.folder, check=True)
        names, *cases = Path(__file__).with_name("gitignore-cases.txt").read_text().splitlines()
        for name in names.split(","):
            self.write(name, "")
        for case in cases:
            outer, _, inner = case.replace(",", "\n").partition("|")
            self.write(".gitignore", outer)
            self.write("src/.gitignore", inner)
            listing = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
            untracked = subprocess.check_output(listing, cwd=self.folder, text=True).split("\0")[:-1]
            self.assertCountEqual([file.name for file in _bundles.scan(self.folder) if file.isfile()], untracked, case)

    def test_no_name_leads_out_of_the_destination(self) -> None:
        for name in ("../escaped", str(self.folder / "escaped"), "..", ""):
            with self.assertRaisesRegex(weft.WeftError, "not a file's name"):
                self.download(entry(name))
        self.assertEqual([path.name for path in self.folder.rglob("*")], ["dest"])

    def test_no_link_leads_out_of_the_destination(self) -> None:
        with self.assertWarnsRegex(UserWarning, "skipped"):
            self.download(entry("a", "link", ".."), entry("b", "link", "/"), entry("c", "link", "d/.."))
        self.assertEqual(list((self.folder / "dest").iterdir()), [])
        with self.assertRaisesRegex(weft.WeftError, "is a link"):
            self.download(entry("d", "link", "."), entry("d", "folder"))

    def test_a_worktree_and_a_submodule_keep_to_their_excludes(self) -> None:
        self.write("main/.git/info/exclude", ".env")
        self.write("main/.git/worktrees/tree/commondir", "../..\n")
        self.write("main/.git/modules/lib/info/exclude", "key")
        self.write("tree/.git", f"gitdir: {self.folder}/main/.git/worktrees/tree\n")
        self.write("tree/lib/.git", "gitdir: ../../main/.git/modules/lib\n")
        for name in (".env", "key", "src/.env", "src/train.py", "lib/key", "lib/lib.py"):
            self.write(f"tree/{name}", "")
        for top, taken in (("tree", ["key", "lib/lib.py", "src/train.py"]), ("tree/src", ["train.py"])):
            self.assertCountEqual([file.name for file in _bundles.scan(self.folder / top) if file.isfile()], taken)

    def test_a_small_file_that_keeps_changing_does_not_replace_an_earlier_copy(self) -> None:
        self.write("model", "whole")
        with self.assertRaisesRegex(weft.WeftError, "kept changing"):
            _files.download(ChangingFile(), "/files", "model", str(self.folder), None, None)
        self.assertEqual((self.folder / "model").read_text(), "whole")

    def test_a_job_cannot_write_into_the_callers_repository(self) -> None:
        with self.assertWarnsRegex(UserWarning, "hooks"):
            self.download(entry(".git"), entry(".GIT", "link", "planted"))
        self.assertEqual(list((self.folder / "dest").iterdir()), [])
