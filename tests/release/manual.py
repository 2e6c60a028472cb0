"""The manual's pages, and a reader who types what they say."""

import os
import pty
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
SERVE = "tacomet serve\n"


@dataclass
class Page:
    path: Path

    def __str__(self):
        return self.path.relative_to(ROOT).as_posix()

    @cached_property
    def tokens(self):
        return MarkdownIt().enable("table").parse(self.path.read_text())

    def inline(self, *kinds):
        return [
            each for token in self.tokens for each in token.children or () if each.type in kinds
        ]

    def shell_blocks(self):
        """Each with the heading that it stands under."""
        heading = None
        for before, token in pairwise([None, *self.tokens]):
            if before and before.type == "heading_open":
                heading = token.content
            elif token.type == "fence" and token.info == "sh":
                yield heading, token.content

    def anchors(self):
        """As GitHub makes them."""
        found, repeats = set(), defaultdict(int)
        for before, token in pairwise(self.tokens):
            if before.type == "heading_open":
                text = "".join(each.content for each in token.children).lower()
                slug = re.sub(r"[^\w -]", "", text).replace(" ", "-")
                found.add(f"{slug}-{repeats[slug]}" if repeats[slug] else slug)
                repeats[slug] += 1
        return found


def every_page():
    return [Page(path) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])]


class Reader:
    """Works in a folder that holds `examples`, at a terminal, and says yes when asked."""

    def __init__(self, lab):
        self.lab, self.servers = lab, []
        (lab.folder / "examples").symlink_to(ROOT / "examples")
        lab.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{lab.env['PATH']}"

    def follow(self, name, before=None):
        """Run a page's shell blocks in order, and return what each section printed.

        `before` maps a heading to what the page asks in prose before that section's commands.
        """
        before, printed = dict(before or {}), defaultdict(str)
        for heading, block in Page(ROOT / name).shell_blocks():
            if heading in before:
                before.pop(heading)()
            printed[heading] += self._serve() if block == SERVE else self.type(block)
        assert not before, f"{name} has no commands under {list(before)}"
        for server in self.servers:
            assert "Traceback" not in server.output(), server.output()
        return dict(printed)

    def type(self, commands):
        keyboard, terminal = pty.openpty()
        try:
            os.write(keyboard, b"y\n" * 10)
            done = subprocess.run(
                ["bash", "-e", "-o", "pipefail", "-c", commands],
                env=self.lab.env,
                cwd=self.lab.folder,
                stdin=terminal,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=600,
            )
        finally:
            os.close(keyboard)
            os.close(terminal)
        assert done.returncode == 0, f"{commands}\n{done.stdout}"
        return done.stdout

    def stop_serving(self):
        self.lab.server.terminate()
        assert self.lab.server.wait(60) == 0

    def _serve(self):
        """The one departure from the page: any free port, since 8000 may be in use."""
        self.servers.append(self.lab.serve())
        return self.lab.server.output()
