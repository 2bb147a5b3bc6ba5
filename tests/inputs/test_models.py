import gzip
import io
import lzma
import os
import pickle
import random
import struct
import zipfile

import numpy as np
import onnx
import pytest

import recipe_engine
from recipe_engine.errors import InputError
from recipe_engine.graph.files.models import load_model, looks_like_engine, save_model


def small_model():
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13], producer_name: "ORTModule">
        add (float[2] x) => (float[2] y) <float[2] NAME = {1, 2}> { y = Add(x, NAME) }
    """)
    model.graph.doc_string = "NOTE"
    return model


MODEL = small_model().SerializeToString()
ENGINE = b"ftrt" + bytes(4) + b"\xe8" + bytes(40)


def zipped(*names):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in names:
            archive.writestr(name, "x" * 5000)
    return stream.getvalue()


NEAR_MISSES = {
    "empty.onnx": (b"", "an empty file"),
    "zeros.onnx": (bytes(9000), "unfinished download"),
    "cut.onnx": (MODEL[:60], "truncated: it has 60 bytes of at least"),
    "lfs.onnx": (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 5\n", "git lfs pull"),
    "annex.onnx": (b"/annex/objects/SHA256E-s5--ab.onnx\n", "git annex get"),
    "page.onnx": (b"\n\n<!DOCTYPE html>\n<html>", "a web page"),
    "text.onnx": (onnx.printer.to_text(small_model()).encode(), "a text file"),
    "wide.onnx": ("a log\r\n".encode("utf-16"), "a text file"),
    "mine.yaml": (b"format: 1\n", "a recipe goes before the model"),
    "engine.onnx": (ENGINE, "a TensorRT engine"),
    "new.pt": (zipped("new/data.pkl", "new/version"), "torch.onnx.export"),
    "script.pt": (zipped("script/data/0", "script/data.pkl"), "torch.onnx.export"),
    "old.pth": (pickle.dumps(0x1950A86A20F9469CFC6C, 2), "torch.onnx.export"),
    "a.safetensors": (struct.pack("<Q", 8) + b'{"a":{}}', "weights but no graph"),
    "a.keras": (zipped("config.json", "model.weights.h5"), "--keras"),
    "a.h5": (b"\x89HDF\r\n\x1a\n", "--keras"),
    "my model.tflite": (b"\x1c\0\0\0TFL3\x14\0", "--tflite '.*my model.tflite'"),
    "a.ort": (b"\x14\0\0\0ORTM\0\0", "onnxruntime's own format"),
    "saved_model.pb": (b"\x08\x01\x12\x09\x0a\x07\x22\x05serve", "--saved-model"),
    "frozen.pb": (b"\x0a\x10\x0a\x01x\x12\x0bPlaceholder", "--graphdef"),
    "ckpt-0.index": (b"\0\0\x06\x08\x01", "TensorFlow checkpoint"),
    "a.onnx.data": (np.ones(9, np.float32).tobytes(), "the .onnx file beside it"),
    "a.onnx.gz": (gzip.compress(MODEL, mtime=0), "unpack it"),
    "a.onnx.xz": (lzma.compress(MODEL), "unpack it"),
    "a.zip": (zipped("a.onnx"), "unpack it"),
    "cut.zip": (zipped("a.onnx")[:99], "unpack it"),
    "photo.jpg": (b"\xff\xd8\xff\xe0\0\x10JFIF", "order of the arguments"),
    "noise.onnx": (random.Random(0).randbytes(999), "export the model to ONNX"),
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_gets_its_cause(tmp_path, name):
    data, said = NEAR_MISSES[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=said) as refusal:
        load_model(tmp_path / name)
    assert name in refusal.value.message
    assert refusal.value.help


@pytest.mark.parametrize(
    ("inside", "said"),
    [
        ("saved_model.pb", "--saved-model"),
        ("saved_model/saved_model.pb", r"--saved-model \S+/saved_model "),
        ("checkpoint", "TensorFlow checkpoint"),
        ("best.onnx", r"such as .*best\.onnx"),
        ("notes.txt", "it is a folder"),
    ],
)
def test_a_folder_gets_its_cause(tmp_path, inside, said):
    (tmp_path / inside).parent.mkdir(exist_ok=True)
    (tmp_path / inside).touch()
    with pytest.raises(InputError, match=said):
        load_model(tmp_path)


def test_what_cannot_be_a_model_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "huge.onnx").write_bytes(MODEL)
    os.truncate(tmp_path / "huge.onnx", 2**31)
    for name, said in [("pipe", "a pipe"), ("huge.onnx", "with external data"), ("hug.onnx", "did you mean")]:
        assert not looks_like_engine(tmp_path / name)
        with pytest.raises(InputError, match=said):
            load_model(tmp_path / name)


@pytest.mark.parametrize("job", [recipe_engine.load, recipe_engine.bench])
def test_a_pipe_is_not_waited_for(job, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe is"):
        job(tmp_path / "pipe")


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (ENGINE, True),
        (b"ptrt" + bytes(9), True),
        (b"vtrt" + bytes(9), True),
        (b"\x02\0\0\0{}" + ENGINE, True),
        (b"ftrt is a word", False),
        (MODEL, False),
        (b"", False),
    ],
)
def test_engines_are_known_by_content(tmp_path, data, expected):
    (tmp_path / "file").write_bytes(data)
    assert looks_like_engine(tmp_path / "file") is expected


def loaded(tmp_path, model):
    path = tmp_path / "mon modèle.json"  # onnx.load would take this suffix for another format
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return load_model(path)


def test_a_model_comes_back_byte_for_byte(tmp_path):
    save_model(loaded(tmp_path, MODEL), tmp_path / "out.onnx")
    assert (tmp_path / "out.onnx").read_bytes() == MODEL


def test_a_real_export_loads_unchanged(export):
    path = export("ssd_mobilenet_v2_fpnlite_tf2")
    assert load_model(path) == onnx.load(path)


def test_every_truncation_is_refused(tmp_path):
    for size in range(len(MODEL)):
        with pytest.raises(InputError):
            loaded(tmp_path, MODEL[:size])


def test_damage_gives_readable_weights_or_our_error(tmp_path):
    chance, outcomes = random.Random(0), set()
    for _ in range(600):
        data = bytearray(MODEL)
        data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            model = loaded(tmp_path, bytes(data))
        except InputError:
            outcomes.add("refused")
        else:
            outcomes.add("loaded")
            assert all(onnx.numpy_helper.to_array(t).shape == tuple(t.dims) for t in model.graph.initializer)
            assert all(isinstance(name, str) for node in model.graph.node for name in [node.op_type, *node.input])
    assert outcomes == {"refused", "loaded"}


def test_text_that_is_not_utf_8_is_escaped(tmp_path):
    model = loaded(tmp_path, MODEL.replace(b"NAME", b"caf\xe9").replace(b"NOTE", "模型".encode("gbk")))
    assert model.graph.node[0].input[1] == model.graph.initializer[0].name == r"caf\xe9"
    assert isinstance(model.graph.doc_string, str)
    onnx.checker.check_model(model)


def test_the_standard_domain_has_one_spelling(tmp_path):
    model = small_model()
    model.opset_import[0].domain = model.graph.node[0].domain = "ai.onnx"
    model = loaded(tmp_path, model)
    assert model.opset_import[0].domain == model.graph.node[0].domain == ""


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda model: model.ClearField("opset_import"), "which opset"),
        (lambda model: model.graph.ClearField("output"), "no outputs"),
        (lambda model: model.graph.node[0].attribute.add(name="mode", s=b"\xff"), "is not text"),
        (lambda model: model.graph.initializer[0].dims.append(3), "2 values, not 6"),
        (lambda model: setattr(model.graph.initializer[0], "raw_data", b"123"), "3 bytes, not 8"),
        (lambda model: setattr(model.graph.initializer[0], "data_type", 99), "element type 99"),
    ],
)
def test_an_incomplete_model_is_refused(tmp_path, spoil, said):
    model = small_model()
    spoil(model)
    with pytest.raises(InputError, match=said):
        loaded(tmp_path, model)


@pytest.mark.parametrize("data_type", sorted(onnx.helper.get_all_tensor_dtypes()))
def test_tensors_of_every_type_pass(tmp_path, data_type):
    values = np.ones(5, onnx.helper.tensor_dtype_to_np_dtype(data_type))
    values = np.array(["a"] * 5, object) if data_type == onnx.TensorProto.STRING else values
    model = small_model()
    model.graph.initializer.append(onnx.numpy_helper.from_array(values, "raw"))
    model.graph.initializer.append(onnx.helper.make_tensor("listed", data_type, [5], values))
    assert loaded(tmp_path, model) == model


@pytest.mark.parametrize("unknown_field", [b"", b"\xf8\x7f\x01"])
@pytest.mark.parametrize("sizes", [[], [0, 29, 30, 31, 4093, 600_000]])
def test_a_saved_model_is_protobufs_own_bytes(sizes, unknown_field, tmp_path):
    text = '<ir_version: 8, opset_import: ["": 13], metadata_props: ["a": "é"]> g (float[2] x) => (y) { y = Relu(x) }'
    model = onnx.ModelProto.FromString(onnx.parser.parse_model(text).SerializeToString() + unknown_field)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.ones(size, "f"), f"w{size}") for size in sizes)
    save_model(model, tmp_path / "m.onnx")
    assert (tmp_path / "m.onnx").read_bytes() == model.SerializeToString()
