"""Reads the pages of the manual, and the command's help."""

import functools
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FRAMEPASS_BUILD", ROOT / "build")).resolve()
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("*/README.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    code: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def blocks(*languages):
    """The fenced blocks of every page; with no language given, all of them."""
    found = []
    for page in PAGES:
        text = page.read_text()
        for match in FENCE.finditer(text):
            if not languages or match[1] in languages:
                found.append(Block(page, text.count("\n", 0, match.start()) + 2, *match.groups()))
    return found


def prose(page):
    return FENCE.sub("", page.read_text())


def framepass(*words):
    command = [BUILD / "framepass", *words]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@functools.cache
def subcommands():
    listing = framepass("--help").split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


@functools.cache
def flags_of(subcommand):
    return set(FLAG.findall(framepass(subcommand, "--help")))
