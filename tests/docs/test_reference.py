"""The reference pages say what the headers and the command say, and links lead somewhere."""

import re

import pytest
from manual import FLAG, PAGES, ROOT, flags_of, prose, subcommands


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def cli_section(name):
    """A section of the command's page, and the other sections that it links to."""
    sections = (ROOT / "docs/cli.md").read_text().split("\n## ")
    (section,) = (section for section in sections if section.startswith(f"{name}\n"))
    return section + "".join(map(cli_section, re.findall(r"\[([^]]+)\]\(#", section)))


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


def test_every_json_key_is_described():
    """tests/released holds that record against what the command prints."""
    record = (ROOT / "tests/released/reports.txt").read_text()
    for name in subcommands():
        keys = set(re.findall(r"\w+", " ".join(re.findall(rf"^{name} (.*):", record, re.M))))
        assert keys
        assert keys - set(re.findall(r"`(\w+)`", cli_section(name))) == set(), name
