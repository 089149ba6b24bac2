"""The reference pages say what the headers and the command say, and links lead somewhere."""

import json
import re

import pytest
from manual import FLAG, PAGES, ROOT, flags_of, framepass, prose, subcommands

QUICK_RUNS = {
    "play": ["--headless", "--unpaced", "--frames", "2"],
    "convert": ["in.y4m", "out.y4m"],
    "particles": ["--headless", "--count", "64", "--seconds", "0.2"],
    "doctor": [],
    "bench": ["--method", "staged", "--size", "64x64", "--repeats", "1", "--kernel-ms", "1"],
}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def cli_section(name):
    """A section of the command's page, and the other sections that it links to."""
    sections = (ROOT / "docs/cli.md").read_text().split("\n## ")
    (section,) = (section for section in sections if section.startswith(f"{name}\n"))
    return section + "".join(map(cli_section, re.findall(r"\[([^]]+)\]\(#", section)))


def keys_in(value):
    if isinstance(value, dict):
        return set(value) | keys_in(list(value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def header_text():
    return "".join(header.read_text() for header in ROOT.glob("include/framepass/*"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_names_exist(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link

    name = re.compile(r"\b(?:fpass|FPASS)_\w*[A-Za-z0-9]\b")
    assert set(name.findall(prose(page))) - set(name.findall(header_text())) == set()


def test_every_function_is_in_the_reference():
    functions = re.findall(r"^FPASS_API [^(;]*?\b(fpass_\w+)\(", header_text(), re.MULTILINE)
    pages = "".join((ROOT / "docs" / name).read_text() for name in ("api.md", "view.md"))
    assert "fpass_write_begin" in functions
    assert set(functions) - set(re.findall(r"\w+", pages)) == set()


def test_every_subcommand_has_the_flags_of_its_help():
    assert "play" in subcommands()
    for name in subcommands():
        rows = re.findall(r"^\| `--.*?(?<!\\)\|", cli_section(name), re.MULTILINE)
        assert set(FLAG.findall(" ".join(rows))) == flags_of(name) - {"--help"}, name


@pytest.mark.parametrize("name", QUICK_RUNS)
def test_every_json_key_is_described(name, tmp_path):
    (tmp_path / "in.y4m").write_bytes(b"YUV4MPEG2 W16 H16 F25:1 It C420\nFRAME\n" + bytes(384))
    report = json.loads(framepass(name, *QUICK_RUNS[name], "--json", cwd=tmp_path))
    assert keys_in(report) - set(re.findall(r"`(\w+)`", cli_section(name))) == set()
