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
        ("labels.txt", "cafe\u0301\nno"),
        ("labels.txt", "{1: 'café',\n 2: 'no'}"),
        ("labels.csv", "id,name\n1,café\n2,no\n"),
        ("labels.csv", 'Pets, 2024\n\n"Class Name";"Class ID";Colour\ncafé;1.0;red\n;;\nno;2.0;\n'),
        ("labels.csv", "Nummer;Bezeichnung\n1;café\n2;no\n"),
        ("labels.csv", "café,1\nno,2\n"),
        ("labels.csv", ",name\n1,café\n2,no\n"),
        ("labels.csv", "name\ncafé\nno\n"),
        ("labels.csv", "name,colour\ncafé,red\nno,blue\n"),
        ("labels.tsv", "class\tname\n2\tno\n1\tcafé\n"),
        ("labels.txt", "ID  Name\n1   café\n2   no\n"),
        ("labels.txt", "# pets\n1. café\n2. no\n"),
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
    "names",
    [
        ["label", "barcode"],
        ["price label", "shelf label"],
        ["tench, Tinca tinca", "goldfish, Carassius auratus"],
        ["coin", "1 euro"],
        ["0", "1"],
        ["class 0", "class 1"],
    ],
)
def test_a_plain_list_is_not_taken_for_a_table(tmp_path, names):
    assert read(tmp_path, "\n".join(names)) == (dict(enumerate(names, 1)), None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("id,name\n1,a\n2,b\nTotal,2\n", "line 4 has 'Total'"), ("1,a\n2,b\n2,c\n", "line 3 gives class 2 a second")],
)
def test_a_table_with_a_stray_row_is_refused_by_its_line(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content, "labels.csv")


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
