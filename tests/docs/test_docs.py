"""The docs are true: their commands run, their links lead somewhere, and the generated pages are fresh."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer

from recipe_engine.cli.main import make_app
from tools.reference import pages

from ..support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md"), *ROOT.glob("tests/*/*.md")]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))


def follow(page, folder):
    """Run the page's shell blocks, and write the YAML blocks that begin with a file's name."""
    shutil.copytree(ROOT / "recipes", folder / "recipes")
    environment = {**os.environ, "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    printed = []
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "yaml" and (named := re.match(r"# (\w+\.yaml)(, continued)?\n", text)):
            with open(folder / named[1], "a" if named[2] else "w") as file:
                file.write(text)
        elif language == "sh":
            done = subprocess.run(["bash", "-ec", text], cwd=folder, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, text + done.stdout + done.stderr
            printed.append(done.stdout)
    return "".join(printed)


def test_the_tutorial_works(tmp_path):
    printed = follow(ROOT / "docs/tutorial.md", tmp_path)
    for line in ("head: 1 match", "nms=efficient", "no findings in 1 recipe", "2 passed, 0 failed"):
        assert line in printed


@pytest.mark.parametrize("page", ["docs/sharing.md", "CONTRIBUTING.md"])
def test_the_authors_commands_work(page, tmp_path):
    pytest.importorskip("tensorrt_rtx")
    assert re.search(r"no findings(.|\n)* passed, 0 failed", follow(ROOT / page, tmp_path))


@each_page
def test_every_command_and_flag_exists(page):
    commands = typer.main.get_command(make_app()).commands
    for line in re.findall(r"(?:^ {4}|^\$ |^|`)recipe ([a-z]+ [^`\n]*)", page.read_text("utf-8"), re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        if name in commands:
            known = {flag for parameter in commands[name].params for flag in parameter.opts}
            assert set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join(words))) <= known, line
        else:
            assert f"`recipe {line}" not in page.read_text("utf-8")


@each_page
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        name, _, anchor = link.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], link


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_generated_pages_are_fresh():
    assert [path.name for path, text in pages().items() if path.read_text("utf-8") != text] == [], "run make reference"
