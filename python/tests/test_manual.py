"""Runs each example of docs/python.md as a program of its own."""

import re
from pathlib import Path

import pytest
from helpers import without_display

import framepass

MANUAL = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("source", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_example_runs(source, run_script, request):
    if "import torch" in source:
        request.getfixturevalue("torch")
    run_script(source, env=without_display())


def test_the_manual_has_examples_and_names_everything_public():
    classes = framepass.Viewer, framepass.Channel, framepass.Frame
    names = [name for each in classes for name in dir(each) if not name.startswith("_")]
    assert EXAMPLES
    assert [name for name in names + framepass.__all__ if name not in MANUAL] == []
