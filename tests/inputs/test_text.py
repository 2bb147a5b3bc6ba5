import codecs
import os

import pytest

import recipe_engine
from recipe_engine.errors import InputError
from recipe_engine.files import decode_text, read_bytes, read_text

TEXT = "name: café €\n  - “über”\n"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
def test_every_usual_way_of_saving_reads_the_same(tmp_path, encoding, newline):
    path = tmp_path / "mon résumé.txt"
    path.write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_text(path, "log") == TEXT


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"", ""),
        (b"a", "a"),
        ("steps:\n\xa0\xa0- use:\xa0simplify".encode(), "steps:\n  - use: simplify"),
        ("person".encode("utf-16-le"), "person"),
        (b"caf\xe9\ndog\n", "café\ndog\n"),
        (b"dog\ncaf\xe9", "dog\ncafé"),
        ("ab\r\n\u00d72\r\n".encode(), "ab\n\u00d72\n"),
        (b"x" * 300_000 + "é".encode(), "x" * 300_000 + "é"),
        (b"\x1b[31m[E]\x1b[0m B\xe4r", "[E] Bär"),
        (codecs.BOM_UTF16_BE + "人\n".encode("utf-16-be"), "人\n"),
        ("person\n自転車\ncar\n".encode("utf-16-le"), "person\n自転車\ncar\n"),
        (b"\xef\xbb\xbfone\n\xef\xbb\xbftwo\n", "one\ntwo\n"),
        (b"cut" + bytes(64), "cut" + "\0" * 64),
        (b"\x1b[1;31m[E]\x1b[0m no\x1b[K", "[E] no"),
        (b"\x1b[38:5:196mred\x1b(B\x1b[m", "red"),
        (b"\x1b]0;user@board\x07$ trtexec\x1b[?2004l", "$ trtexec"),
        ("\x1b[31mred".encode("utf-16"), "red"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_awkward_bytes(data, text):
    assert decode_text(data) == text


@pytest.mark.parametrize("stray", [b"\xe9 ", b"\x81", b"\xff\xfe", b"\0"])
def test_a_log_with_a_stray_byte_is_explained(tmp_path, stray):
    log = "[I] modèle.onnx\n".encode() + stray + b"\n[E] Unsupported ONNX data type: UINT8 (2)\n"
    (tmp_path / "log").write_bytes(log)
    (explanation,) = recipe_engine.explain(tmp_path / "log").explanations
    assert (explanation.line, explanation.text) == (3, "[E] Unsupported ONNX data type: UINT8 (2)")


def test_the_limit_is_exact(tmp_path):
    (tmp_path / "log").write_bytes(b"x" * 10)
    assert read_bytes(tmp_path / "log", "log", 10) == b"x" * 10
    with pytest.raises(InputError, match="limit of 9 bytes"):
        read_bytes(tmp_path / "log", "log", 9)


def test_a_pipe_is_read():
    reading, writing = os.pipe()
    os.write(writing, b"piped\r\n")
    os.close(writing)
    assert read_text(f"/dev/fd/{reading}", "log") == "piped\n"
    os.close(reading)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("lables.txt", "did you mean `labels.txt`"),
        (".", "inside the folder"),
        ("a\0b", "null"),
        ("x" * 300, "too long"),
    ],
)
def test_a_wrong_path_gets_its_fix(tmp_path, name, said):
    (tmp_path / "labels.txt").touch()
    with pytest.raises(InputError, match=said):
        read_text(tmp_path / name, "labels")
