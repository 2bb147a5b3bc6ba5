import enum
import os

version = os.environ["FAKE_TENSORRT"]
DataType = enum.Enum(
    "DataType",
    {"FLOAT": "float32", "HALF": "float16", "INT32": "int32", "INT64": "int64", "UINT8": "uint8", "BOOL": "bool"},
)


def since(*first):
    return tuple(map(int, version.split("."))) >= first


def until(*removed):
    return not since(*removed)
