"""What the packaging tests share: running a tool, and building a user's project."""

import os
import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
VERSION = ".".join(
    re.findall(r"FPASS_VERSION_\w+ (\d+)", (ROOT / "include/framepass/base.h").read_text())
)
PASSED = f"a frame through framepass {VERSION}\n"

# Nothing may lead a tool back to the checkout or to its build.
HIDDEN = ("LD_LIBRARY_PATH", "PYTHONPATH", "DISPLAY", "WAYLAND_DISPLAY", "MAKEFLAGS", "GIT_DIR")


def attempt(*words, cwd=None, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in HIDDEN}
    return subprocess.run(
        [str(word) for word in words],
        cwd=cwd,
        env=environment | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=1800,
        check=False,
    )


def run(*words, **options):
    """Expects success, and gives the standard output."""
    result = attempt(*words, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def documented_cmake(word):
    """The CMake block of the manual that holds `word`."""
    blocks = re.findall(r"```cmake\n(.*?)```", (ROOT / "docs/building.md").read_text(), re.DOTALL)
    (block,) = (block for block in blocks if word in block)
    return block


def configure_app(folder, lines, *flags, source="consumer.c"):
    """Configures a project whose target `app` is linked by `lines`."""
    shutil.copy(HERE / source, folder / "app.c")
    head = "cmake_minimum_required(VERSION 3.22)\nproject(app C)\nadd_executable(app app.c)\n"
    (folder / "CMakeLists.txt").write_text(head + lines)
    return attempt("cmake", "-S", folder, "-B", folder / "build", *flags)


def build_app(folder, lines, *flags, source="consumer.c"):
    configured = configure_app(folder, lines, *flags, source=source)
    assert configured.returncode == 0, configured.stderr
    run("cmake", "--build", folder / "build", "--parallel", os.cpu_count())
    return folder / "build/app"


def needed_libraries(path):
    return set(re.findall(r"NEEDED\s+(\S+)", run("objdump", "-p", path)))
