"""The manual's Python examples run, and its links lead somewhere."""

import re
import runpy
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def script(page):
    """The page's Python blocks, each on the lines that it has in the page."""
    text = ""
    for token in tokens(page):
        if token.type == "fence" and token.info == "python":
            text += "\n" * (token.map[0] + 1 - text.count("\n")) + token.content
    return text


def links(page):
    for block in tokens(page):
        for token in [block, *(block.children or [])]:
            yield from (token.attrs[key] for key in ("href", "src") if key in token.attrs)
            if token.type.startswith("html"):
                yield from re.findall(r'(?:href|src)="([^"]*)"', token.content)


def anchors(page):
    """As GitHub makes them."""
    found = tokens(page)
    headings = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=name)
def test_the_python_blocks_run_in_order(page, tmp_path):
    file, empty = tmp_path / f"page_{page.stem}.py", tmp_path / "empty"
    file.write_text(script(page), encoding="utf-8")
    empty.mkdir()
    done = subprocess.run([sys.executable, file], cwd=empty, capture_output=True, text=True, input="")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_relative_links_and_pictures_exist(page):
    broken = []
    for link in links(page):
        parts = urlsplit(link)
        if parts.scheme:
            continue
        target = page.parent / unquote(parts.path) if parts.path else page
        names_heading = parts.fragment and target.suffix == ".md"
        if not target.exists() or (names_heading and unquote(parts.fragment) not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_api_reference_is_that_of_the_docstrings():
    written = runpy.run_path(str(ROOT / "scripts" / "write_api.py"))["page"]()
    assert (ROOT / "docs" / "api.md").read_text(encoding="utf-8") == written, "run scripts/write_api.py"
