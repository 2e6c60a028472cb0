"""What the manual names exists, and what exists is named in the manual."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import click
import pytest

from config.cli import main
from tests.release.manual import ROOT, Page, every_page

PAGES = every_page()
# The changelog also speaks of what is gone.
CURRENT = [page for page in PAGES if str(page) != "CHANGELOG.md"]
_CALL = re.compile(r"(?:(?<!\S)|bin/)tacomet +(?=(.*))")
_CERTAIN = re.compile(r"\s*(\$ )?(\w+=\S+ +)*(\S*bin/)?")
_END = re.compile(r"\s(?:#|\|\|?|&&|>)\s|;")
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_WORD = re.compile(r"[a-z][a-z|-]*")


@cache
def commands():
    """From each command's words to its options, or to None for a group."""

    def below(group, words):
        context = click.Context(group)
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            if isinstance(command, click.Group):
                yield (*words, name), None
                yield from below(command, (*words, name))
            else:
                names = (o for p in command.params for o in (*p.opts, *p.secondary_opts))
                yield (*words, name), {"--help", *names}

    return dict(below(main, ()))


def calls_in(page):
    """What follows `tacomet` in code, and code in a sentence that leaves that word out."""
    spans = [token.content for token in page.inline("code_inline")]
    fences = (token.content.replace("\\\n", "") for token in page.tokens if token.type == "fence")
    for line in [*spans, *(line for fence in fences for line in fence.splitlines())]:
        for call in _CALL.finditer(line):
            lead = line[: call.end()].rstrip().removesuffix("tacomet")
            if _CERTAIN.fullmatch(lead) or (call[1].partition(" ")[0],) in commands():
                yield call[1]
    for span in spans:
        first, _, rest = span.partition(" ")
        if (first,) in commands() and (_WORD.match(rest) or "--" in rest):
            yield span


def named_by(call):
    """`study pause|resume S` names two commands."""
    first, second, *_ = [*call.split(), "", ""]
    if not _WORD.fullmatch(first):
        return []
    if commands().get((first,), ()) is None and _WORD.fullmatch(second):
        return [(first, each) for each in second.split("|")]
    return [(first,)]


def faults_in(call):
    call = _END.split(_QUOTED.sub("TEXT", call))[0]
    for words in named_by(call):
        if words not in commands():
            yield f"no command `{' '.join(words)}`"
            continue
        for option in re.findall(r"(?<![\w-])--[a-z][a-z-]*", call):
            if option not in (commands()[words] or {"--help"}):
                yield f"`{' '.join(words)}` has no {option}"


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        ("```sh\nA=1 .venv/bin/tacomet study launch s \\\n  --cap 3 # --no\n```", []),
        ("```sh\ntacomet train \\\n  --epoch 3\n```", ["`train` has no --epoch"]),
        ("```sh\nsudo -u tacomet tacomet list --all\n```", ["`list` has no --all"]),
        ("`tacomet trian`", ["no command `trian`"]),
        ("`study pause|halt S`", ["no command `study halt`"]),
    ],
)
def test_a_wrong_command_or_option_is_noticed(text, faults, tmp_path):
    (path := tmp_path / "page.md").write_text(text)
    assert [fault for call in calls_in(Page(path)) for fault in faults_in(call)] == faults


@pytest.mark.parametrize("page", CURRENT, ids=str)
def test_commands_and_options_exist(page):
    assert [fault for call in calls_in(page) for fault in faults_in(call)] == []


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_somewhere(page):
    broken = []
    for link in page.inline("link_open", "image"):
        address = urlsplit(link.attrs.get("href") or link.attrs["src"])
        if address.scheme:
            continue
        target = page.path.parent / unquote(address.path) if address.path else page.path
        anchor = unquote(address.fragment)
        if not target.exists() or (anchor and anchor not in Page(target).anchors()):
            broken.append(address.geturl())
    assert broken == []


def test_the_readme_links_to_every_page():
    links = Page(ROOT / "README.md").inline("link_open")
    linked = {urlsplit(link.attrs["href"]).path for link in links}
    assert set(map(str, PAGES)) - linked == {"README.md"}


def test_the_reference_names_every_command():
    page = Page(ROOT / "docs" / "commands.md")
    spans = [*calls_in(page), *(token.content for token in page.inline("code_inline"))]
    named = {words for span in spans for words in named_by(span)}
    assert {words for words, options in commands().items() if options} - named == set()


def test_every_setting_is_documented():
    packages = [path.parent for path in ROOT.glob("*/__init__.py") if path.parent.name != "tests"]
    source = "".join(path.read_text() for package in packages for path in package.rglob("*.py"))
    settings = set(re.findall(r"""["'](TACOMET_[A-Z0-9_]+)""", source))
    manual = "".join(page.path.read_text() for page in CURRENT)
    assert "TACOMET_PUBLIC_URL" in settings
    assert {name for name in settings if name not in manual} == set()
