from pathlib import Path

import pytest

from recipe_engine import InputError
from recipe_engine.images.datasets.base import DataSet, Example, LabelledObject
from recipe_engine.tasks.class_mapping import map_classes

COCO_IDS = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]
COCO = {number: f"thing {number}" for number in COCO_IDS}
PACKED = dict(enumerate(COCO.values()))


def mapped(classes, numbers, labels=(), unused=()):
    objects = [LabelledObject(number, (0, 0, 1, 1), 1) for number in classes if number not in unused]
    data = DataSet(Path("val.json"), "objects", [Example(Path("a.jpg"), objects=objects)], classes)
    return map_classes(data, numbers, labels if isinstance(labels, dict) else dict(enumerate(labels)))


def test_cocos_91_ids_and_80_classes():
    packing = {number: index for index, number in enumerate(COCO_IDS)}
    assert mapped(COCO, range(80), PACKED) == (packing, [])
    assert mapped(COCO, range(80)).to_model == packing
    assert (
        list(mapped(PACKED, range(91), [COCO.get(number, "N/A") for number in range(91)]).to_model.values()) == COCO_IDS
    )
    for numbers in (range(91), range(1, 91)):
        assert list(mapped(COCO, numbers).to_model.values()) == COCO_IDS


@pytest.mark.parametrize(
    ("classes", "labels", "expected"),
    [
        ({1: "Traffic_Light", 5: "DOG "}, ["dog", "cat", "traffic light"], {1: 2, 5: 0}),
        ({0: "c-", 1: "c+"}, ["C+", "C-"], {0: 1, 1: 0}),
        ({0: "a", 1: "A"}, ["A", "a"], {0: 1, 1: 0}),
        ({0: "tench", 1: "n01443537"}, ["n01443537 goldfish", "tench, Tinca tinca"], {0: 1, 1: 0}),
        ({0: "crane", 1: "crane"}, ["crane", "cat", "crane"], {0: 0, 1: 2}),
        ({0: "2", 1: "10"}, ["10", "2"], {0: 1, 1: 0}),
    ],
)
def test_by_name(classes, labels, expected):
    assert mapped(classes, range(len(labels)), labels) == (expected, [])


@pytest.mark.parametrize("labels", [(), ["LABEL_0", "LABEL_1"], ["class0", "class1"]])
def test_by_order_is_said(labels):
    to_model, notes = mapped({0: "animals", 1: "cat", 2: "dog"}, range(2), labels, unused=[0])
    assert to_model == {1: 0, 2: 1}
    assert "`cat` as the model's class 0" in notes[0] and "--labels" in notes[0]


def test_a_name_that_two_classes_have_is_not_guessed():
    to_model, notes = mapped({0: "crane", 1: "cat"}, range(3), ["crane", "cat", "crane"])
    assert to_model == {1: 1}
    assert "not scored: `crane`" in notes[0]


@pytest.mark.parametrize(
    ("classes", "numbers", "labels", "message"),
    [
        (PACKED, range(1, 91), (), "nothing says which"),
        ({1: "cat", 2: "dog"}, range(80), (), "nothing says which"),
        ({0: "cat", 1: "dog"}, range(2), ["Hund", "Katze"], "no class name in common"),
        (COCO, range(1, 91), PACKED, "names are for classes 0 to 79"),
        (PACKED, range(80), COCO, "names are for classes 1 to 90"),
    ],
)
def test_what_is_ambiguous_is_refused(classes, numbers, labels, message):
    with pytest.raises(InputError, match=message) as caught:
        mapped(classes, numbers, labels)
    assert "--labels" in caught.value.help
