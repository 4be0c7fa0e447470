"""The generated references are current, and every documented command line and link works."""

import argparse
import os
import re
import shlex
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

import generate_docs
from deep_research.cli.catalog import COMMANDS
from deep_research.cli.main import command_parser
from deep_research.core.errors import InputError
from support import ROOT

PAGES = sorted(
    [*ROOT.glob("*.md")]
    + [path for folder in ("agents", "docs", "references", "templates") for path in (ROOT / folder).rglob("*.md")]
    + [*ROOT.glob("examples/*.md"), *ROOT.glob("benchmarks/**/README.md"), *ROOT.glob("trials/*.md")]
)
each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
COMMAND_LINE = re.compile(r"(?:^\s*(?:\$ )?(?:\w+=\S+ )*|[&|;] |\bpython3? )(?:\S+/)?deep(?:\.py)? (?=[a-z-])(?=(.*))")
PLACEHOLDER = re.compile(r"[A-Z][A-Z_-]*")


@cache
def tokens(path):
    blocks = MarkdownIt("commonmark").enable("table").parse(path.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or []))]


class AnyPlaceholder(list):
    def __contains__(self, value):
        return bool(PLACEHOLDER.fullmatch(value)) or all(part in map(str, self) for part in value.split("|"))


def accept_placeholders(parser):
    for action in parser._actions:
        if action.nargs == argparse.PARSER:
            for child in action.choices.values():
                accept_placeholders(child)
        else:
            action.type, action.choices = None, action.choices and AnyPlaceholder(action.choices)


def command_fault(line, *, whole):
    """Why the words after `deep` would be refused. A mention in prose may leave out arguments."""
    line = re.split(r"\s{2,}|\s(?:#|<|\d?>|\||&&)|;\s", line.strip())[0]
    name, *words = shlex.split(re.sub(r"\.\.\.|…|[\[\]]", "", line))
    if name in ("--help", "--version") or "--help" in words:
        return "" if name in ("--help", "--version", *COMMANDS) else "no such command"
    if name not in COMMANDS:
        return "no such command"
    parser = command_parser(name)[1]
    accept_placeholders(parser)
    has_subcommands = any(action.nargs == argparse.PARSER for action in parser._actions)
    flags = [word.partition("=")[0] for word in words if re.fullmatch(r"--[\w-]+(=.*)?", word)]
    if not has_subcommands and (unknown := [flag for flag in flags if flag not in parser._option_string_actions]):
        return f"no flag {unknown[0]}"
    try:
        (parser.parse_args if has_subcommands else parser.parse_intermixed_args)(words)
    except InputError as error:
        is_left_out = re.search(r"required|expected (?:one|at least|\d)", str(error))
        return "" if is_left_out and not whole else str(error)
    return ""


def command_lines(path):
    for token in tokens(path):
        if token.type in ("code_inline", "fence", "code_block") and token.info not in ("json", "markdown"):
            for line in token.content.replace("\\\n", " ").split("\n"):
                line = re.sub(r"(?<=\S) {2,}(?=-)", " ", line) if "\\\n" in token.content else line
                for found in COMMAND_LINE.finditer(line):
                    yield found[1], token.type != "code_inline" and "..." not in line


@each_page
def test_documented_commands_parse(path):
    faults = {line: fault for line, whole in command_lines(path) if (fault := command_fault(line, whole=whole))}
    assert faults == {}


@pytest.mark.parametrize(
    ("line", "whole"),
    [("reserch X", False), ("export --formt html", False), ("export BUNDLE --format exe", False), ("next", True)],
)
def test_a_broken_command_line_is_caught(line, whole):
    assert command_fault(line, whole=whole)


def anchors(path):
    found = tokens(path)
    headings = (found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def link_fault(path, link):
    name, _, anchor = unquote(link).partition("#")
    target = Path(os.path.normpath(path.parent / name)) if name else path
    # Listing each folder checks the case, which macOS and Windows would forgive.
    places = [place for place in (target, *target.parents) if ROOT in place.parents]
    if not places or not all(place.exists() and place.name in os.listdir(place.parent) for place in places):
        return "no such file"
    return "no such heading" if anchor and target.suffix == ".md" and anchor not in anchors(target) else ""


@each_page
def test_links_lead_somewhere(path):
    links = (token.attrGet("href") or token.attrGet("src") for token in tokens(path))
    local = [link for link in links if link and not re.match(r"[a-z]+:", link)]
    assert {link: fault for link in local if (fault := link_fault(path, link))} == {}


@pytest.mark.parametrize("link", ["references/Lenses.md", "references/lenses.md#nowhere", "../outside.md"])
def test_a_broken_link_is_caught(link):
    assert link_fault(ROOT / "SKILL.md", link)


def test_generated_pages_are_current():
    pages = generate_docs.pages()
    stale = [name for name, text in pages.items() if (ROOT / "docs" / name).read_text(encoding="utf-8") != text]
    assert stale == [], "Run `python tools/generate_docs.py`."
