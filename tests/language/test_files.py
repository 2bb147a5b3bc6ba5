"""Recipes as editors save them, and as strangers might write them."""

import os

import pytest

from recipe_engine.errors import ConversionError, InputError
from recipe_engine.language.catalog import find_recipe
from recipe_engine.language.loader import load_recipe

from .support import codes, run, write

TEXT = """format: 1
name: mine
version: "1.0.0"
summary: Für Zoë, déjà vu.
steps:
  - id: active
    match: |
      y = Relu(x)
      Div(y, 2)
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_every_way_of_saving_gives_the_same_recipe(tmp_path, encoding, ending):
    plain, saved = tmp_path / "plain.yaml", tmp_path / "mes recettes é" / "mine.yaml"
    saved.parent.mkdir()
    plain.write_bytes(TEXT.encode())
    saved.write_bytes(TEXT.replace("\n", ending).encode(encoding))
    recipe = load_recipe(saved)
    assert recipe.summary == "Für Zoë, déjà vu."
    assert recipe.sha256 == load_recipe(plain).sha256
    assert recipe.steps[0].search.variants[0].pattern.root.location.line == 9


@pytest.mark.parametrize("name", ["SSD_TF2", "ssd_tf2.YAML", "Ssd-Tf2.yml", "ssd_tf2.yaml"])
def test_a_name_takes_any_letter_case(name):
    assert find_recipe(name).name == "ssd_tf2.yaml"


def test_so_do_includes_and_files_in_the_recipe_path(tmp_path, monkeypatch):
    write(tmp_path, "steps: [{include: Lib/Prepare}]").rename(tmp_path / "Mine.YML")
    monkeypatch.setenv("RECIPE_PATH", os.pathsep.join(["/no/such/folder", str(tmp_path)]))
    assert load_recipe(find_recipe("MINE")).steps[0].included.name == "prepare"


@pytest.mark.parametrize(
    "value",
    [
        "!!python/object/apply:os.mkdir [MARK]",
        "!!python/object/new:os.mkdir [MARK]",
        "!!python/name:os.system",
        "!!binary aGk=",
        "!!str 1",
        "!include MARK",
    ],
)
def test_no_tag_is_taken(tmp_path, value):
    mark = tmp_path / "mark"
    path = write(tmp_path, f"description: {value.replace('MARK', str(mark))}\nsteps: [{{use: simplify}}]")
    assert codes(path) == ["yaml"]
    assert not mark.exists()


@pytest.mark.parametrize("key", ["require", "rewrite", "match"])
@pytest.mark.parametrize(
    "code",
    [
        "__import__('os').mkdir('MARK')",
        "open('MARK', 'w')",
        "eval('1')",
        "().__class__.__base__.__subclasses__()",
        "params.__class__",
        "target.name.__class__",
        "inputs()[0].name",
        "[x.__dict__ for x in inputs()]",
        "(lambda: 1)()",
        "f'{params}'",
        "[shape][0](1)",
        "array([1], dtype='O')",
        "(yield)",
    ],
)
def test_no_expression_reaches_python(tmp_path, key, code):
    mark = tmp_path / "mark"
    line = ("y = " if key != "require" else "") + code.replace("MARK", str(mark))
    with pytest.raises((InputError, ConversionError)):
        run(write(tmp_path, f"steps:\n  - {key}: |\n      {line}\n"))
    assert not mark.exists()


def test_an_include_stays_inside_its_folder(tmp_path):
    secret = write(tmp_path, "steps: [{use: simplify}]", "secret")
    folder = tmp_path / "pack"
    write(folder, "steps: [{use: simplify}]", "parts/inner")
    (folder / "link.yaml").symlink_to(secret)
    (folder / "up").symlink_to(tmp_path)
    for name in ["../secret", str(secret), "link", "up/secret", "parts/../../secret", str(folder / "parts/inner")]:
        assert codes(write(folder, f"steps: [{{include: '{name}'}}]")) == ["include-outside"], name
    assert codes(write(folder, "steps: [{include: parts/inner}]")) == []


def test_a_pipe_is_not_included(tmp_path):
    os.mkfifo(tmp_path / "pipe.yaml")
    assert codes(write(tmp_path, "steps: [{include: pipe}]")) == ["include-missing"]


def test_a_cycle_is_spelt_out(tmp_path):
    write(tmp_path, "steps: [{include: mine}]", "other")
    with pytest.raises(InputError, match=r"mine\.yaml > other\.yaml > mine\.yaml"):
        load_recipe(write(tmp_path, "steps: [{include: other}]"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("- a\n- b", "no recipe"),
        ("\x08\x07binary\x00", "not valid YAML"),
        ("a:\n\tb: 1", "not valid YAML"),
        ("format: 2\nsomething: new", "has format 2"),
        ('format: 1\nrequires: ">=99"', "needs recipe-engine >=99"),
    ],
)
def test_a_near_miss_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_recipe(tmp_path / "a.yaml")


def test_yaml_is_read_as_editors_read_it(tmp_path):
    recipe = load_recipe(
        write(
            tmp_path,
            """
            parameters:
              tiny: &float {type: float, default: 1e-8, help: A number.}
              other: {<<: [*float], default: 2}
              country: {type: text, default: no, help: Text.}
            steps: [{use: simplify}]
            """,
        )
    )
    assert [recipe.parameters[name].default for name in ("tiny", "other", "country")] == [1e-8, 2.0, "no"]
