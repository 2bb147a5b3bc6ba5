import pytest

from ..support import ROOT

HEAD = "format: 1\nname: part\nversion: '1.0.0'\nsummary: A part.\n"
STEPS = "steps:\n  - match: Relu()\n"


@pytest.mark.parametrize(
    ("body", "status"),
    [(STEPS, 1), ("takes: {x: A tensor.}\n" + STEPS, 0), ("patterns: {gated(v): v * Sigmoid(v)}\n", 0)],
    ids=["runs alone", "takes arguments", "only patterns"],
)
def test_only_a_file_that_can_run_alone_must_have_tests(cli, tmp_path, body, status):
    (tmp_path / "part.yaml").write_text(HEAD + body)
    outcome = cli("test", tmp_path / "part.yaml", ROOT / "recipes/lib/yolo_head.yaml")
    assert outcome.status == status
    assert ("there are none" in outcome.out) == bool(status)
