"""scripts/setup, on a PATH that holds stand-ins for the package tools and nothing real of them."""

import shutil

import pytest
from packaging_steps import ROOT, attempt


@pytest.fixture
def machine(tmp_path):
    """Runs the set-up on a machine that lacks `missing`."""

    def script(name, body):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)

    def set_up(missing="none", uid=0, sudo=True, apt='echo "ran apt-get $*"'):
        for tool in ("bash", "dirname", "env", "grep"):
            (tmp_path / tool).symlink_to(shutil.which(tool))
        script("id", f"echo {uid}")
        script(
            "dpkg-query", f'case "$3" in {missing}) echo not-installed;; *) echo installed;; esac'
        )
        if apt:
            script("apt-get", apt)
        if sudo:
            script("sudo", 'echo "ran sudo"; exec "$@"')
        return attempt(ROOT / "scripts/setup", "build", PATH=tmp_path)

    return set_up


def test_a_complete_machine_is_left_alone(machine):
    result = machine()
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("uid", [0, 1000])
def test_only_what_is_missing_is_installed_and_said_first(machine, uid):
    result = machine(missing="cmake|libsdl2-dev", uid=uid)
    lines = result.stdout.splitlines()
    assert result.returncode == 0
    assert lines[0].startswith("Installing")
    assert lines[0].endswith(": cmake libsdl2-dev")
    assert lines[-1].endswith("--no-remove cmake libsdl2-dev")
    assert ("ran sudo" in lines) == (uid != 0)


def test_without_sudo_it_gives_the_command_for_root(machine):
    result = machine(missing="cmake", uid=1000, sudo=False)
    assert result.returncode == 1
    assert "apt-get install cmake" in result.stderr
    assert "ran" not in result.stdout


@pytest.mark.parametrize(("step", "status"), [("update", 0), ("install", 100)])
def test_only_a_failed_install_stops_it(machine, step, status):
    result = machine(missing="cmake", apt=f'case " $* " in *" {step} "*) exit 100;; esac')
    assert result.returncode == status


def test_another_distribution_gets_the_list_and_goes_on(machine):
    result = machine(apt=None)
    assert result.returncode == 0
    assert "libsdl2-dev" in result.stdout
