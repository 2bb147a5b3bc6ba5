"""Packed exports as source files."""

import lzma

import onnx

from recipe_engine.authoring.scramble import scramble_names
from recipe_engine.files import bundled_folder


def scrambled_source(family, packed, folder, edit=None):
    """The path of the export, with its inner names scrambled. `edit` may change it first."""
    if not packed.exists():  # the recipes' own tests hold a few
        packed = bundled_folder("recipes") / "tests" / family / packed.name
    model = onnx.load_from_string(lzma.decompress(packed.read_bytes()))
    if edit:
        edit(model)
    onnx.save(scramble_names(model), folder / "source.onnx")
    return folder / "source.onnx"
