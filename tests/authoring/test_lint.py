import json
import re
import subprocess

import pytest

import recipe_engine
from recipe_engine.authoring.linting import lint_codes

from ..support import ROOT

PARTS = {
    "format": "format: 1\n",
    "name": "name: mine\n",
    "version": 'version: "1.0.0"\n',
    "summary": "summary: A test.\n",
    "steps": "steps:\n  - include: generic\n",
    "tests": lint_codes()["missing-tests"]["good"],
}
EXAMPLES = {code: entry for code, entry in lint_codes().items() if "bad" in entry}


def mine(folder, text=""):
    """A whole recipe around `text`, which stands first."""
    rest = [part for key, part in PARTS.items() if not re.search(f"^{key}:", text, re.MULTILINE)]
    path = folder / "mine.yaml"
    path.write_text("".join([text, *rest]), encoding="utf-8")
    return path


def codes(path, **options):
    return [finding.code for finding in recipe_engine.lint(path, **options).findings]


@pytest.mark.parametrize("code", EXAMPLES)
def test_each_code_has_a_failing_and_a_passing_example(code, tmp_path):
    findings = recipe_engine.lint(mine(tmp_path, EXAMPLES[code]["bad"])).findings
    assert {finding.code for finding in findings} == {code}
    assert all(
        finding.fix and finding.excerpt and finding.line <= EXAMPLES[code]["bad"].count("\n") for finding in findings
    )
    if EXAMPLES[code].get("stops"):
        with pytest.raises(recipe_engine.InputError):
            recipe_engine.show_recipe(tmp_path / "mine.yaml")
    else:
        assert recipe_engine.show_recipe(tmp_path / "mine.yaml").summary
    assert codes(mine(tmp_path, EXAMPLES[code]["good"])) == []


def test_every_code_in_the_source_is_listed():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "recipe_engine").rglob("*.py"))
    used = set(re.findall(r'(?:Problem|invalid|report)\(\s*"([a-z-]+)",', source))
    assert len(used) > 20
    assert used <= lint_codes().keys() == {*EXAMPLES, "version-not-raised"}


def test_a_changed_recipe_needs_a_higher_version(tmp_path):
    mine(tmp_path)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m start"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    changed = "steps:\n  - use: simplify\n"
    assert codes(mine(tmp_path, "# a comment\nsummary: Other words.\n"), base="HEAD") == []
    assert codes(mine(tmp_path, changed), base="HEAD") == ["version-not-raised"]
    assert codes(mine(tmp_path, 'version: "0.9"\n'), base="HEAD") == ["version-not-raised"]
    assert codes(mine(tmp_path, f'version: "1.0.1"\n{changed}'), base="HEAD") == []
    with pytest.raises(recipe_engine.InputError, match="no commit"):
        codes(tmp_path, base="nowhere")


THREE_FAULTS = "targets: 10.10\nsteps:\n  - use: pin_inputs\n  - match: ReLU()\n"


def test_all_findings_come_at_once_with_place_excerpt_and_fix(cli, tmp_path):
    outcome = cli("lint", mine(tmp_path, THREE_FAULTS))
    assert outcome.status == 1
    assert re.findall(r"mine.yaml:(\d+:\d+): ([a-z-]+):", outcome.out) == [
        ("1:10", "unquoted-version"),
        ("3:10", "unknown-step"),
        ("4:12", "unknown-op"),
    ]
    assert "    4 |   - match: ReLU()\n" in outcome.out
    assert "did you mean" in outcome.out


def test_the_formats_agree(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = mine(tmp_path, THREE_FAULTS)
    outcomes = {style: cli("lint", path, "--format", style) for style in ("json", "sarif", "github")}
    assert [outcome.status for outcome in outcomes.values()] == [1, 1, 1]
    expected = [(each["code"], each["line"]) for each in outcomes["json"].json["findings"]]
    (run,) = json.loads(outcomes["sarif"].out)["runs"]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert {place["artifactLocation"]["uri"] for place in places} == {"mine.yaml"}
    assert [(r["ruleId"], p["region"]["startLine"]) for r, p in zip(run["results"], places, strict=True)] == expected
    commands = re.findall(r"^::error file=mine.yaml,line=(\d+),col=\d+,title=([a-z-]+)::", outcomes["github"].out, re.M)
    assert [(code, int(line)) for line, code in commands] == expected
    assert len(expected) == 3


def test_a_recipe_pasted_with_its_markdown_fence_is_told_so(tmp_path):
    (finding,) = recipe_engine.lint(mine(tmp_path, "```yaml\n")).findings
    assert "Markdown" in finding.fix


def test_a_comment_allows_one_finding(tmp_path):
    text = "steps:\n  - match: MyOp()  # lint: allow unknown-op\n  - match: OtherOp()\n"
    assert [finding.line for finding in recipe_engine.lint(mine(tmp_path, text)).findings] == [3]


def test_an_op_on_constants_reaches_no_target(tmp_path):
    step = "steps:\n  - any_of: [{match: y = Neg(x), where: %s}]\n    rewrite: y = Mish(x)\n"
    assert codes(mine(tmp_path, step % "is_constant(x)")) == []
    assert codes(mine(tmp_path, step % "is_static(x)")) == ["not-on-target"]


def test_a_folder_is_searched_and_other_yaml_is_left_alone(cli, tmp_path):
    (tmp_path / "deep").mkdir()
    mine(tmp_path / "deep")
    (tmp_path / "compose.yaml").write_text("services: {}\n")
    assert cli("lint", tmp_path).out.strip() == "no findings in 1 recipe"
    assert cli("lint", tmp_path / "absent").status == 2


def test_the_bundled_recipes_have_no_findings():
    result = recipe_engine.lint([ROOT / "recipes", ROOT / "examples" / "pack"])
    assert len(result.files) > 20
    assert result.findings == ()
