import io
import re
import sys

import pytest

from recipe_engine.cli.main import COMMANDS
from recipe_engine.targets.explain import explain_log
from recipe_engine.targets.tables import messages

MESSAGES = messages()
LOG = """\
&&&& RUNNING TensorRT.trtexec [TensorRT v8401] # trtexec --onnx=/data/modèle.onnx
[W] [TRT] Your ONNX model has been generated with INT64 weights, while TensorRT does not natively support INT64.
Unsupported ONNX data type: UINT8 (2)
Unsupported ONNX data type: UINT8 (2)
[E] Error Code 4: Internal Error (Network must have at least one output)
"""


@pytest.mark.parametrize("entry", MESSAGES, ids=lambda entry: entry["id"])
def test_each_example_gets_its_own_entry_alone(entry):
    assert entry["examples"]
    for example in entry["examples"]:
        [explanation] = explain_log(f"[I] starting\n{example}\n")
        assert (explanation.id, explanation.line) == (entry["id"], 2)
        assert "{" not in explanation.title + explanation.cause + explanation.fix
    assert set(entry.get("supersedes", ())) <= {other["id"] for other in MESSAGES}


@pytest.mark.parametrize("command", sorted({entry["command"] for entry in MESSAGES if "command" in entry}))
def test_the_commands_use_real_options(cli, command):
    name = command.split()[1]
    assert name in COMMANDS
    pytest.importorskip(f"recipe_engine.cli.{name}")
    usage = cli(name, "--help").out
    assert [option for option in re.findall(r"--[\w-]+", command) if option not in usage] == []


@pytest.mark.parametrize(
    "saved",
    [
        LOG.encode(),
        LOG.encode("utf-8-sig"),
        LOG.replace("\n", "\r\n").encode("utf-16"),
        LOG.encode("cp1252"),
        LOG.replace("UINT8", "\x1b[1;31mUINT8\x1b[0m").encode(),
    ],
    ids=["plain", "bom", "utf-16", "cp1252", "colours"],
)
@pytest.mark.parametrize("piped", [False, True])
def test_logs_as_people_save_them(cli, tmp_path, monkeypatch, saved, piped):
    (tmp_path / "build.log").write_bytes(saved)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(saved)))
    outcome = cli("explain", "-" if piped else tmp_path / "build.log", "--json")
    [explanation] = outcome.json["explanations"]
    assert (outcome.status, explanation["id"], explanation["line"]) == (0, "uint8-input", 3)
    assert explanation["command"] == "recipe apply /data/modèle.onnx --target 8.4.1"


def test_a_named_target_wins_over_the_log(cli, tmp_path):
    (tmp_path / "log").write_text(LOG, encoding="utf-8")
    assert "--target jetpack-4.6\n" in cli("explain", tmp_path / "log", "--target", "JetPack 4.6").out


def test_a_missing_operator_comes_with_its_first_release():
    [explanation] = explain_log(
        "getPluginCreator could not find plugin: ScatterND version: 1\nPlugin not found, are the plugin name"
    )
    assert explanation.title == "This release has no ScatterND"
    assert "TensorRT 8.2 is the first" in explanation.cause


def test_verbose_lines_are_skipped_but_counted():
    [explanation] = explain_log("[12:00:01] [V] [TRT] OutOfMemory, skipping tactic\nERROR: Graph contains a cycle")
    assert (explanation.id, explanation.line) == ("cycle", 2)


def test_a_harmless_warning_is_never_the_cause_of_our_failed_build():
    log = "[W] Your ONNX model has been generated with INT64 weights\n[E] something unheard of"
    assert [each.id for each in explain_log(log)] == ["int64-narrowed"]
    assert explain_log(log, with_harmless=False) == []


def test_a_plugin_lookup_that_succeeds_is_no_problem():
    assert explain_log("No importer registered for op: EfficientNMS_TRT. Attempting to import as plugin.") == []


@pytest.mark.parametrize("content", [b"", b"&&&& PASSED TensorRT.trtexec", bytes(range(256)) * 20])
def test_a_log_with_nothing_known_exits_1(cli, tmp_path, content):
    (tmp_path / "log").write_bytes(content)
    outcome = cli("explain", tmp_path / "log")
    assert (outcome.status, "recipe check" in outcome.out) == (1, True)
    assert cli("explain", tmp_path / "log", "--json").json == {"ok": False, "target": None, "explanations": []}


def test_an_unreadable_log_exits_2(cli, tmp_path):
    assert cli("explain", tmp_path / "absent.log").status == 2
    assert cli("explain", tmp_path).status == 2


def test_the_driver_is_blamed_only_where_nothing_else_failed():
    driver = (
        "[E] Error Code 1: Cuda Runtime (cudaError 35: CUDA driver version is insufficient for CUDA runtime version)\n"
    )
    for other in (
        "In node 0 with name: a and operator: Tan (parseNode): INVALID_NODE",
        "Error Code 2: Internal Error (x)",
    ):
        assert explain_log(f"{other}\n{driver}") == []
    assert [each.id for each in explain_log(driver + "[E] Builder creation failed")] == ["no-driver"]


def test_a_layer_that_leaves_dla_is_shown_only_if_nothing_is_worse():
    fallback = "[W] Layer 'a' (MATRIX_MULTIPLY): Unsupported on DLA. Switching this layer's device type to GPU.\n"
    assert [each.id for each in explain_log(fallback + LOG)] == ["uint8-input"]
