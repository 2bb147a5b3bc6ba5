import shlex

import pytest

from recipe_engine.building.options import OPTIONS, BuildOptions, validate
from recipe_engine.building.plan import builder_settings, make_plan
from recipe_engine.building.trtexec import layers_path, short_command, trtexec_fault
from recipe_engine.errors import InputError
from recipe_engine.targets.releases import resolve_target

from ..contract import support
from .support import RANGED, make_info, make_model

OPEN = 'g (float[N,3,H,W] "input:0") => (float[N,3,H,W] y) { y = Relu("input:0") }'
FIXED = "g (float[2,3] x) => (float[2,3] y) { y = Relu(x) }"
SHAPES = "--minShapes=x:1x3 --optShapes=x:2x3 --maxShapes=x:4x3"


def plan(text=RANGED, info=None, target="8.5", **options):
    return make_plan(make_model(text, info), resolve_target(target), BuildOptions.of(**options))


def line(target, info=None, text=RANGED, **options):
    model = make_model(text, info or make_info())
    planned = make_plan(model, resolve_target(target), BuildOptions.of(**options))
    return short_command(model, planned, "m.onnx", "m.engine").line


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("precision", "FP16", "fp16"),
        ("workspace", "2G", 2048),
        ("workspace", "512 MiB", 512),
        ("batch", 4, (4, 4, 4)),
        ("batch", "1:2:8", (1, 2, 8)),
        ("shapes", ["1,3,8,8"], {"": ((1, 3, 8, 8),) * 3}),
        ("shapes", ["input:0:1x3"], {"input:0": ((1, 3),) * 3}),
        ("shapes", ["input:0:1x3:2x3:4x3"], {"input:0": ((1, 3), (2, 3), (4, 3))}),
        ("shapes", {"x": [1, 3]}, {"x": ((1, 3),) * 3}),
        ("tactic_sources", "+cublasLt, JIT_CONVOLUTIONS", ("cublas_lt", "jit_convolutions")),
        ("tactic_sources", "none", ()),
        ("hardware_compatibility", "ampere+", "ampere_plus"),
    ],
)
def test_values_are_read_as_people_type_them(name, typed, value):
    options = BuildOptions.of(**{name: typed})
    assert getattr(options, name) == value
    assert BuildOptions.of(**options.given()) == options


@pytest.mark.parametrize(
    "options",
    [
        {"precision": "int4"},
        {"workspace": -1},
        {"workspace": 1 << 32},
        {"batch": "4:2:1"},
        {"batch": "1:2"},
        {"batch": 0},
        {"shapes": ["x:1x3:2x3x3:4x3"]},
        {"shapes": {"x": ["4x3", "2x3", "8x3"]}},
        {"shapes": ["big"]},
        {"optimization_level": 6},
        {"tactic_sources": "-cudnn"},
        {"version_compatible": "no"},
        {"plugins": [3]},
        {"work_space": 1},
    ],
)
def test_bad_values_are_refused(options):
    with pytest.raises(InputError):
        BuildOptions.of(**options)


@pytest.mark.parametrize(
    ("options", "without", "having"),
    [
        ({"precision": "tf32"}, "7.0", "7.1"),
        ({"timing_cache": "c"}, "7.2", "8.0"),
        ({"timing_cache": "c"}, "rtx", "11"),
        ({"optimization_level": 0}, "8.5", "8.6"),
        ({"tactic_sources": "none"}, "7.1", "7.2"),
        ({"tactic_sources": "jit_convolutions"}, "8.4", "8.5"),
        ({"tactic_sources": "cudnn"}, "11", "10.16"),
        ({"dla_core": 0}, "11.0", "10.7"),
        ({"dla_core": 0}, "rtx", "11.4"),
        ({"version_compatible": True}, "8.5", "8.6"),
        ({"hardware_compatibility": "same_compute_capability"}, "10.8", "10.9"),
    ],
)
def test_an_option_that_the_release_lacks_is_refused(options, without, having):
    validate(BuildOptions.of(**options), resolve_target(having))
    with pytest.raises(InputError, match=f"does not have(.|\n)*`{next(iter(options))}`"):
        validate(BuildOptions.of(**options), resolve_target(without))


def test_explicit_options_win_over_the_record():
    info = make_info(precision="fp16", build={"workspace": 64, "tactic_sources": ["cudnn"]})
    assert plan(info=info).options.given() == {
        "precision": "fp16",
        "workspace": 64,
        "batch": (1, 2, 4),
        "shapes": {"x": ((1, 3), (2, 3), (4, 3))},
        "tactic_sources": ("cudnn",),
    }
    mine = plan(info=info, precision="fp32", workspace=8, batch=3).options
    assert (mine.precision, mine.workspace, mine.shapes) == ("fp32", 8, {"x": ((3, 3),) * 3})


def test_a_record_names_no_library_no_file_and_nothing_that_the_release_lacks():
    made = plan(info=make_info(build={"plugins": ["a.so"], "timing_cache": "b", "optimization_level": 5}))
    assert (made.options.plugins, made.options.timing_cache, made.options.optimization_level) == (None, None, None)
    assert len(made.notes) == 3


@pytest.mark.parametrize(
    ("text", "options", "says"),
    [
        (OPEN, {}, "--input-shape input:0:SHAPE"),
        (OPEN, {"shapes": ["1x4x8x8"]}, "does not fit"),
        (OPEN, {"shapes": ["input:1x3x8x8"]}, "did you mean `input:0`"),
        (FIXED, {"batch": 4}, "batch is fixed"),
        (FIXED, {"dla_core": 0}, "--precision fp16"),
        ("g (float16[2] x) => (float16[2] y) { y = Relu(x) }", {"precision": "fp32"}, "written in FP16"),
    ],
)
def test_options_that_do_not_fit_the_model_are_refused(text, options, says):
    with pytest.raises(InputError, match=says):
        plan(text, **options)


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("6.0", f"--explicitBatch --buildOnly --fp16 {SHAPES} --workspace=1024"),
        ("jetpack-4.4", f"--explicitBatch --buildOnly --fp16 --noTF32 {SHAPES} --workspace=1024"),
        ("8.2", f"--buildOnly --fp16 --noTF32 {SHAPES} --workspace=1024"),
        ("8.5", f"--buildOnly --fp16 --noTF32 {SHAPES}"),
        ("10.3", f"--skipInference --fp16 --noTF32 {SHAPES}"),
        ("11", f"--skipInference --noTF32 {SHAPES}"),
    ],
)
def test_the_trtexec_line_of_each_release(target, flags):
    assert line(target, precision="fp16") == f"trtexec --onnx=m.onnx --saveEngine=m.engine {flags}"


def test_every_option_reaches_the_trtexec_line():
    options = {"workspace": "1G", "timing_cache": "my cache", "optimization_level": 0, "tactic_sources": "cudnn"}
    options |= {"dla_core": 1, "version_compatible": True, "hardware_compatibility": "ampere_plus", "plugins": "a.so"}
    assert shlex.split(line("8.6", precision="fp16", batch=2, **options))[9:] == [
        "--memPoolSize=workspace:1024",
        "--timingCacheFile=my cache",
        "--builderOptimizationLevel=0",
        "--tacticSources=-CUBLAS,-CUBLAS_LT,+CUDNN,-EDGE_MASK_CONVOLUTIONS,-JIT_CONVOLUTIONS",
        "--useDLACore=1",
        "--allowGPUFallback",
        "--versionCompatible",
        "--hardwareCompatibilityLevel=ampere+",
        "--staticPlugins=a.so",
    ]
    assert "--tacticSources=-cublas,+cublasLt" in line("7.2", tactic_sources="cublas_lt")
    assert "--noTF32" not in line("8.5", precision="tf32")
    assert "--minShapes='input:0':1x3x8x8" in shlex.split(line("7.1", text=OPEN, shapes=["1x3x8x8"]))


def test_every_row_of_the_table_is_a_flag_and_is_known_to_trtexec_and_the_builder():
    commands, settings = support.flags(), builder_settings(make_model(FIXED), plan(FIXED))
    for name in set(OPTIONS) - {"precision", "batch", "shapes"}:  # these three depend on the model too
        option = OPTIONS[name]
        assert all(option.flag in commands[command] for command in ("apply", "build", "bundle")), name
        assert option.trtexec, name
        assert option.builder_flag or name in settings, name


def test_trtexec_keeps_marked_float_layers_in_fp32_or_says_that_it_cannot():
    info = make_info(precision="fp16", fp32_nodes=["shift", "pick"])
    assert line("8.5", info).endswith(
        "--precisionConstraints=obey --layerPrecisions=shift:fp32,pick:fp32 --layerOutputTypes=shift:fp32"
    )
    assert "Precision" not in line("8.2", info)
    model = make_model(RANGED, info)
    assert "cannot keep in FP32" in trtexec_fault(make_plan(model, resolve_target("8.2")))


def test_trtexec_names_the_integer_outputs_of_a_plugin_that_it_holds_in_fp32(convert):
    result = convert("tf2_wide_coder", precision="fp16", parameters={"nms": "efficient"})
    assert "detect/EfficientNMS_TRT:int32+fp32+fp32+int32" in layers_path(result.model).read_text()
