"""The binding's copies of the C declarations."""

import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from framepass import _abi, _cuda, _errors

INCLUDE = Path(__file__).parents[2] / "include"


def structs():
    for name, struct in vars(_abi).items():
        if isinstance(struct, type) and hasattr(struct, "_fields_"):
            yield "fpass" + re.sub("([A-Z])", r"_\1", name).lower(), struct


def test_structs_and_constants_match_the_headers():
    facts = []
    for name, struct in structs():
        facts.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for member, _ in struct._fields_:
            field = getattr(struct, member)
            facts.append(f"offsetof({name}, {member}) == {field.offset}")
            facts.append(f"sizeof((({name} *)0)->{member}) == {field.size}")
    facts += [
        f"FPASS_{name} == {value}" for name, value in vars(_abi).items() if type(value) is int
    ]
    for status, error in _errors.FAILURES.items():
        name = error.__name__.removesuffix("Error").removeprefix("OutOf").upper()
        facts.append(f"FPASS_ERROR_{name} == {status}")
    assert len(facts) > 200
    source = "#include <framepass/view.h>\n"
    source += "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-xc", f"-I{INCLUDE}", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_the_kernels_assemble_and_take_the_job(tmp_path):
    ptx = _abi.PACKAGE / "kernels.ptx"
    assert set(re.findall(r"\.b8 job\[(\d+)\]", ptx.read_text())) == {str(ctypes.sizeof(_cuda.Job))}
    if not shutil.which("ptxas"):
        pytest.skip("ptxas is not installed")
    subprocess.run(["ptxas", "-arch=sm_75", ptx, "-o", tmp_path / "kernels.cubin"], check=True)
