"""The manual's links lead somewhere, and architecture.md matches the source tree."""

import re
import tempfile
import unittest
from pathlib import Path

from harness import SOURCE

SIDES = ("shared", "protocol", "server", "client")
ARCHITECTURE = SOURCE / "docs" / "architecture.md"


def prose(page):
    """A page's text without its fenced blocks."""
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """The anchors that GitHub gives a page's headings. It numbers those that repeat."""
    found = set()
    for heading in re.findall(r"^#+ (.*)$", prose(page), re.M):
        name = first = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while name in found:
            repeats += 1
            name = f"{first}-{repeats}"
        found.add(name)
    return found


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def source_paths(page):
    """Every path from the top of the checkout that a page sets as code."""
    return set(re.findall(r"`(\w+/[\w./-]+)`", prose(page)))


class Docs(unittest.TestCase):
    def test_every_relative_link_and_anchor_resolves(self):
        pages = [SOURCE / "README.md", *SOURCE.glob("docs/*.md"), *SOURCE.glob("tests/*/README.md")]
        self.assertIn(ARCHITECTURE, pages)
        for page in pages:
            with self.subTest(page=str(page.relative_to(SOURCE))):
                self.assertEqual(broken_links(page), [])

    def test_a_missing_file_or_heading_is_found(self):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder) / "page.md"
            page.write_text(
                "# It's `here`\n## Twice\n## Twice\n```sh\n# comment\n[a](fenced.md)\n```\n"
                "[a](#its-here) [b](page.md#twice-1) [c](https://example.com) `d[0](code)`\n"
                "[e](gone.md) [f](page.md#twice-2) [`g`](#comment)\n"
            )
            self.assertEqual(broken_links(page), ["gone.md", "page.md#twice-2", "#comment"])

    def test_every_path_in_the_architecture_exists(self):
        missing = [path for path in source_paths(ARCHITECTURE) if not (SOURCE / path).exists()]
        self.assertEqual(sorted(missing), [])

    def test_the_architecture_names_every_part(self):
        parts = {
            "/".join(file.relative_to(SOURCE).parts[:2])
            for side in SIDES
            for pattern in ("*/**/*.[ch]", "*/**/*.js")
            for file in (SOURCE / side).glob(pattern)
        }
        self.assertIn("server/room", parts)
        self.assertEqual(sorted(parts - source_paths(ARCHITECTURE)), [])
