import pytest

from recipe_engine.errors import InputError
from recipe_engine.jobs.labels import read_labels

TWO_CLASSES = range(1, 3)
LABEL_MAP = """# pets
item { name: "/m/01" id: 1 display_name: "café" keypoints { id: 7 label: "ear" } }
item {
  id: 2
  name: 'no'
}
"""


def read(tmp_path, content, name="labels.txt", classes=TWO_CLASSES):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labels(tmp_path / name, classes)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.txt", "café\nno"),
        ("labels.txt", "\ufeff café \r\nno\r\n\r\n"),
        ("labels.txt", "café\nno\n".encode("utf-16")),
        ("labels.txt", "café\nno\n".encode("cp1252")),
        ("labels.txt", "\x1b[31mcafé\x1b[0m\nno\x07\n"),
        ("labels.txt", "\ncafé\nno\n"),
        ("labels.txt", "1 café\n2 no\n"),
        ("labels.txt", "2: no\n\n1: café\n"),
        ("labels.csv", "1,café\n2,no\n"),
        ("labels.txt", "café;no;\n"),
        ("labels.txt", "café, no"),
        ("labels.txt", "{1: 'café',\n 2: 'no'}"),
        ("map.pbtxt", LABEL_MAP),
        ("labels.json", '["caf\\u00e9", "no"]'),
        ("labels.json", '{"id2label": {"1": "café", "2": "no"}}'),
        ("labels.json", '{"café": 1, "no": 2}'),
        ("coco.json", '{"categories": [{"id": 1, "name": "café"}, {"id": 2, "name": "no"}]}'),
        ("data.yaml", "path: x\nnames:\n  - café\n  - no\n"),
    ],
)
def test_the_usual_forms(tmp_path, name, content):
    assert read(tmp_path, content, name) == ({1: "café", 2: "no"}, None)


def test_a_longer_list_starts_at_class_zero_and_a_misfit_is_noted(tmp_path):
    assert read(tmp_path, "background\na\nb") == ({0: "background", 1: "a", 2: "b"}, None)
    assert "ends at class 3, and the model's classes are 1 to 2" in read(tmp_path, "a\nb\nc\nd")[1]


def test_names_may_start_with_numbers(tmp_path):
    assert read(tmp_path, "30 km/h\n50 km/h")[0] == {1: "30 km/h", 2: "50 km/h"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.txt", ""),
        ("labels.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))),
        ("labels.txt", "0 a\n999999999 b"),
        ("labels.json", '{"a": '),
        ("labels.json", "[[1]]"),
        ("labels.json", "3"),
        ("labels.json", "[" * 2000),
        ("labels.yaml", ""),
        ("labels.yaml", "a: b"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_what_is_no_list_of_names_is_refused(tmp_path, name, content):
    with pytest.raises(InputError, match="labels file"):
        read(tmp_path, content, name)
