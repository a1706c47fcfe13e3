"""The rules of .gitignore files."""

from __future__ import annotations

import re
import string
from dataclasses import dataclass
from pathlib import Path

# In order: a whole step of stars before a slash or at the end, stars, a set, an escape, and any other character.
_TOKEN = re.compile(
    r"(?P<steps>(?<![^/])\*{2,}(?:/|$))|\*+|\[(?P<not>[!^]?)(?P<set>\]?(?:\[:\w+:\]|\\.|[^]\\])*)\]|\\.|.", re.DOTALL
)
_SET_MEMBER = re.compile(r"\[:(\w+):\]|\\?(.)")
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": re.escape(string.punctuation),
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_NEVER = "(?!)"


@dataclass(frozen=True)
class Rule:
    base: Path
    pattern: re.Pattern[str]
    folders_only: bool
    keeps: bool


def above(folder: Path) -> list[Rule]:
    """The rules from above the folder, if it is inside a Git working tree."""
    top = next((at for at in (folder, *folder.parents) if (at / ".git").exists()), None)
    if top is None:
        return []
    outer = [at for at in reversed(folder.parents) if at.is_relative_to(top)]
    return [rule for at in outer for rule in within(at)]


def within(folder: Path) -> list[Rule]:
    """The folder's own rules, and those of its repository if it is the top of one."""
    # In a submodule or a linked worktree, .git is a file. A worktree shares its main repository's excludes.
    git = _follow(folder / ".git", "gitdir: ") or folder / ".git"
    common = _follow(git / "commondir", "") or git
    return _read(folder, common / "info/exclude") + _read(folder, folder / ".gitignore")


def ignores(rules: list[Rule], path: Path, is_folder: bool) -> bool:
    """The last rule that matches decides."""
    text = str(path)
    for rule in reversed(rules):
        if (is_folder or not rule.folders_only) and rule.pattern.fullmatch(text[len(str(rule.base)) :].lstrip("/")):
            return not rule.keeps
    return False


def _follow(file: Path, prefix: str) -> Path | None:
    """The path that the file holds after the prefix, which may be relative to the file's folder."""
    if not file.is_file():
        return None
    line = file.read_text(encoding="utf-8", errors="surrogateescape").partition("\n")[0]
    return file.parent / line.removeprefix(prefix) if line.startswith(prefix) else None


def _read(base: Path, file: Path) -> list[Rule]:
    if not file.is_file():
        return []
    text = file.read_text(encoding="utf-8-sig", errors="surrogateescape")
    lines = (re.sub(r"(?<!\\) +$", "", line) for line in text.split("\n"))
    return [_rule(base, line) for line in lines if line and not line.startswith("#")]


def _rule(base: Path, line: str) -> Rule:
    glob = line.removeprefix("!").removesuffix("/")
    try:
        # A pattern without a slash matches at any depth.
        regex = ("" if "/" in glob else "(?:.*/)?") + _TOKEN.sub(_regex, glob.removeprefix("/"))
        pattern = re.compile(regex, re.DOTALL)
    except (re.error, KeyError):
        pattern = re.compile(_NEVER)
    return Rule(base, pattern, line.endswith("/"), line.startswith("!"))


def _regex(token: re.Match[str]) -> str:
    text = token[0]
    if token["steps"]:
        return "(?:.*/)?" if text.endswith("/") else ".*"
    if token["set"] is not None:
        return f"(?!/)[{'^' if token['not'] else ''}{_SET_MEMBER.sub(_member, token['set'])}]"
    if text.startswith("*"):
        return "[^/]*"
    return {"?": "[^/]", "[": _NEVER, "\\": _NEVER}.get(text, re.escape(text[-1]))


def _member(member: re.Match[str]) -> str:
    if member[1]:
        return _CLASSES[member[1]]
    return "-" if member[0] == "-" else re.escape(member[2])
