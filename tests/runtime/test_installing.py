"""The install advice. Each line here was held against the files that pip's index lists."""

import re

import pytest

from recipe_engine.runtime import installing
from recipe_engine.runtime.installing import Host, install_advice, runtime_advice
from recipe_engine.targets.releases import resolve_target

from ..support import ROOT

LINUX, WINDOWS, ARM = "linux-x86_64", "win32-amd64", "linux-aarch64"


@pytest.mark.parametrize(
    ("target", "platform", "python", "cuda", "packages"),
    [
        ("rtx", WINDOWS, 12, (12, 8), "tensorrt-rtx-cu12 cuda-bindings<13"),
        ("rtx", LINUX, 14, (13, 1), "tensorrt-rtx-cu13 cuda-bindings<14"),
        ("rtx", LINUX, 12, None, "tensorrt-rtx-cu12 cuda-bindings<13"),
        ("rtx", ARM, 12, None, "tensorrt-rtx-cu13 cuda-bindings<14"),
        ("rtx", "darwin-arm64", 12, None, ""),
        ("11.4", LINUX, 12, (12, 2), "tensorrt-cu12==11.4.* cuda-bindings<13"),
        ("11", WINDOWS, 14, (13, 0), "tensorrt-cu13==11.4.* cuda-bindings<14"),
        ("11.4", LINUX, 12, (12, 0), ""),
        ("11.5", LINUX, 12, (13, 0), ""),
        ("10.3", LINUX, 12, (13, 0), "tensorrt-cu12==10.3.* cuda-bindings<14"),
        ("10.3", LINUX, 12, (11, 8), "tensorrt-cu11==10.3.* cuda-bindings<12"),
        ("10.3", LINUX, 13, (13, 0), ""),
        ("10.3", ARM, 12, (12, 6), ""),
        ("9.3", LINUX, 10, (12, 4), ""),
        ("8.6", LINUX, 11, (12, 4), "tensorrt==8.6.* nvidia-cudnn-cu12<9 cuda-bindings<13"),
        ("8.6", LINUX, 12, (12, 4), ""),
        ("8.6", WINDOWS, 11, (12, 4), ""),
        ("8.5", LINUX, 10, (12, 4), "tensorrt==8.5.* nvidia-cudnn-cu11<9 cuda-bindings<13"),
        ("8.5", LINUX, 11, (12, 4), ""),
        ("8.4", LINUX, 10, (12, 4), ""),
        ("jetpack-6.2", LINUX, 10, (12, 4), ""),
        ("10.7", "jetson", 10, (12, 6), ""),
    ],
)
def test_the_advice_fits_the_platform_the_python_and_the_driver(monkeypatch, target, platform, python, cuda, packages):
    monkeypatch.setattr(installing, "this_host", lambda: Host(platform, (3, python), cuda))
    advice = install_advice(resolve_target(target))
    assert re.findall(r'"(.*?)"', advice) == packages.split()
    assert packages or ("recipe bundle" in advice and "pip" not in advice)


def test_a_jetson_is_sent_to_its_own_tensorrt(monkeypatch):
    monkeypatch.setattr(installing, "this_host", lambda: Host("jetson", (3, 10), (12, 6)))
    assert "--system-site-packages" in runtime_advice(None)
    assert "--system-site-packages" in install_advice(resolve_target("jetpack-6.2"))


def test_the_cuda_12_extras_hold_the_bindings_back():
    project = (ROOT / "pyproject.toml").read_text()
    for extra, package in (("rtx-cu12", "tensorrt-rtx-cu12"), ("tensorrt-cu12", "tensorrt-cu12")):
        assert f'{extra} = ["{package}", "cuda-bindings<13"]' in project
