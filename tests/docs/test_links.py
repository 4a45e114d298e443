"""Every link and path in the Markdown files leads somewhere, and the contents name every page."""

import re

import pytest

from tests.support import ROOT

FOLDERS = [
    path.name
    for path in ROOT.iterdir()
    if path.is_dir() and path.name != "build" and not path.name.startswith(".")
]
PAGES = sorted(
    [*ROOT.glob("*.md"), *(page for name in FOLDERS for page in (ROOT / name).rglob("*.md"))]
)
TUTORIALS_PROJECT = ROOT / "examples/client-server"


def prose(text):
    return re.sub(r"(?ms)^```.*?^```", "", text)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page.read_text()))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def links(page, text):
    for target in re.findall(r"\]\((?!\w+:)([^)]*)\)", prose(text)):
        name, _, anchor = target.partition("#")
        yield target, (page.parent / name).resolve() if name else page, anchor


def dead_links(page, text):
    return [
        target
        for target, file, anchor in links(page, text)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def dead_paths(text):
    """Of those in backquotes that start at the root. NAME stands for any name."""
    paths = re.findall(rf"`((?:{'|'.join(FOLDERS)})/[\w./*-]*)`", prose(text))
    return [
        path
        for path in paths
        if not any(any(home.glob(path.replace("NAME", "*"))) for home in (ROOT, TUTORIALS_PROJECT))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_and_paths_exist(page):
    text = page.read_text()
    assert dead_links(page, text) + dead_paths(text) == []


def test_dead_ones_would_be_found():
    text = "[a](README.md#janus) [b](gone.md) [c](#gone) `kernel/abi/` `kernel/gone.c`"
    assert dead_links(ROOT / "README.md", text) == ["gone.md", "#gone"]
    assert dead_paths(text) == ["kernel/gone.c"]


def test_the_contents_name_every_page():
    contents = ROOT / "docs/README.md"
    named = {file for _, file, _ in links(contents, contents.read_text())}
    assert set((ROOT / "docs").rglob("*.md")) - named == {contents}


def test_the_pages_that_sources_name_exist():
    sources = [
        path
        for name in FOLDERS
        for path in (ROOT / name).rglob("*.*")
        if path.suffix in (".c", ".h", ".asm", ".inc", ".py", ".idl", ".toml", ".sh")
    ]
    named = {
        name for path in sources for name in re.findall(rb"docs/[\w/-]+\.md", path.read_bytes())
    }
    assert named
    assert [name for name in named if not (ROOT / name.decode()).exists()] == []
