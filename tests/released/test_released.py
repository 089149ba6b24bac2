"""Nothing that was released has gone or changed, and all that is public is on record.

The text files are the record. Add lines to them. Change one only so that every older program
still works: a new member may take room from `reserved`, and a Python call may gain a keyword.
"""

import re
import shutil
from pathlib import Path

import pytest
from describe_command import QUICK_RUNS, bench_facts, framepass, report_facts
from describe_headers import c_facts, cpp_facts
from describe_python import python_facts


def released(name):
    return (Path(__file__).parent / name).read_text().splitlines()


def assert_on_record(facts, lines):
    facts = list(dict.fromkeys(facts))
    gone = [line for line in lines if line not in facts]
    assert not gone, "These were released, and must be kept:\n" + "\n".join(gone)
    new = [fact for fact in facts if fact not in lines]
    assert not new, "These are new; add them to the record:\n" + "\n".join(new)


@pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
@pytest.mark.parametrize(("facts", "name"), [(c_facts, "c.txt"), (cpp_facts, "cpp.txt")])
def test_headers(facts, name):
    assert_on_record(facts(), released(name))


def test_python():
    assert_on_record(python_facts(), released("python.txt"))


def test_reports(tmp_path):
    """A key that is null here keeps its type on record."""
    facts, lines = list(report_facts(tmp_path)), released("reports.txt")
    types = {line.partition(": ")[0]: line for line in lines}
    facts = [types.get(fact.removesuffix(": null"), fact) for fact in facts]
    assert_on_record(facts, lines)


def test_bench_suites_and_methods():
    assert_on_record(bench_facts(), released("bench.txt"))


@pytest.mark.parametrize("name", QUICK_RUNS)
def test_options(name):
    """The command checks each option and its value before it comes to --help."""
    lines = [line.split() for line in released("options.txt")]
    options = [word for command, *words in lines if command == name for word in words]
    done = framepass(name, *options, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    offered = re.findall(r"^  (--[a-z-]+)", done.stdout, re.MULTILINE)
    assert_on_record(offered, {word for word in options if word.startswith("--")})
    assert framepass(name, *options, "--never-released", "--help").returncode == 2
