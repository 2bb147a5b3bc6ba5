"""A classifier's top-1 and top-5 accuracy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from recipe_engine.errors import InputError
from recipe_engine.images.datasets.base import DataSet, Example
from recipe_engine.tasks.class_mapping import map_classes
from recipe_engine.tasks.metrics import Accuracy, Metric
from recipe_engine.tasks.prediction import Prediction


class TopKAccuracy(Metric):
    """All the model's classes compete, also those that the data set lacks."""

    def __init__(self, data: DataSet, numbers: range, labels: Mapping[int, str]) -> None:
        if data.labelling != "classes":
            advice = "give a folder with a folder for each class"
            raise InputError(f"a classifier needs one class for each picture, which {data.path} lacks", help=advice)
        self.names, self.needed_for_top5 = data.classes, min(len(numbers), 5)
        self.to_model, self.notes = map_classes(data, numbers, labels)
        self.examples = [example for example in data.examples if example.class_id in self.to_model]
        self.seen: Counter[int] = Counter()
        self.first: Counter[int] = Counter()
        self.among_five, self.gives_five = 0, True

    def add(self, example: Example, prediction: Prediction) -> None:
        best = [each.class_id for each in prediction.classes or ()]
        wanted = self.to_model[example.class_id]
        self.seen[example.class_id] += 1
        self.first[example.class_id] += wanted in best[:1]
        self.among_five += wanted in best[:5]
        self.gives_five &= not 0 < len(best) < self.needed_for_top5

    def result(self) -> Accuracy:
        metrics, notes = {"top1": self.first.total() / self.seen.total()}, list(self.notes)
        if self.gives_five:
            metrics["top5"] = self.among_five / self.seen.total()
        else:
            notes.append("it gives too few classes for a top-5; convert the source again with --set top_k=5")
        by_class = {self.names[number]: self.first[number] / count for number, count in self.seen.items()}
        return Accuracy(metrics, by_class, notes)
