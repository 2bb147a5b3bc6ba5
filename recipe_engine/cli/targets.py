from __future__ import annotations

from typing import Any

from recipe_engine.cli.console import JsonFlag, print_json


def command(as_json: JsonFlag = False) -> None:
    """Show the TensorRT and JetPack releases, and what each accepts."""
    from recipe_engine.targets.matrix import matrix

    document = matrix()
    if as_json:
        print_json(document)
        return
    _print_table(
        [
            "target",
            "opsets",
            "uint8 input",
            "TopK",
            "InstanceNorm",
            "FP16",
            "NMS plugins",
            "NonMaxSuppression",
            "NonZero",
        ],
        [
            [
                row["name"],
                f"{row['min_opset']}-{row['max_opset']}",
                row["uint8_input"],
                row["max_top_k"],
                "native" if row["native_instance_norm"] else "plugin",
                "in graph" if row["strongly_typed"] else "flag",
                ", ".join(name.removesuffix("_TRT") for name in row["nms_plugins"]) or "none",
                "NonMaxSuppression" in row["operators"],
                "NonZero" in row["operators"],
            ]
            for row in document["targets"]
        ],
    )
    _print_table(
        ["target", "TensorRT", "Python"], [[row["name"], row["version"], row["python"]] for row in document["jetpacks"]]
    )
    default = document["default"]
    print(f"Default here: {default['label']} ({default['origin']})")


def _print_table(heading: list[str], rows: list[list[Any]]) -> None:
    cells = [[("yes" if cell else "no") if isinstance(cell, bool) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(heading, *cells, strict=True)]
    for row in [heading, *cells]:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    print()
