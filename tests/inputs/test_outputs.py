import errno
import os
import resource
import stat
from unittest import mock

import pytest

from recipe_engine.errors import InputError
from recipe_engine.files import check_output, refuse_overwriting, staged, write_bytes


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "modèle final.onnx"
    path.write_bytes(b"earlier")
    return path


def is_untouched(earlier):
    return earlier.read_bytes() == b"earlier" and list(earlier.parent.iterdir()) == [earlier]


def test_replacing_keeps_the_permissions_and_leaves_no_scratch(earlier):
    earlier.chmod(0o640)
    write_bytes(earlier, b"new")
    assert earlier.read_bytes() == b"new"
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o640
    assert list(earlier.parent.iterdir()) == [earlier]


def test_missing_folders_are_made(tmp_path):
    write_bytes(tmp_path / "a" / "b" / ("x" * 255), b"new")
    assert (tmp_path / "a" / "b" / ("x" * 255)).read_bytes() == b"new"


def test_ctrl_c_keeps_the_earlier_output(earlier):
    with pytest.raises(KeyboardInterrupt), staged(earlier) as scratch:
        scratch.write_bytes(b"half")
        raise KeyboardInterrupt
    assert is_untouched(earlier)


def test_a_write_that_stops_half_way_keeps_the_earlier_output(earlier):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match="cannot write"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
        try:
            write_bytes(earlier, bytes(2 << 20))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert is_untouched(earlier)


def test_a_full_disk_that_is_reported_late_keeps_the_earlier_output(earlier):
    full = OSError(errno.ENOSPC, "No space left on device")
    with mock.patch("os.fsync", side_effect=full), pytest.raises(InputError, match="free some space"):
        write_bytes(earlier, b"new")
    assert is_untouched(earlier)


def test_a_folder_is_refused(tmp_path):
    for path in (tmp_path, f"{tmp_path}/new/", ""):
        with pytest.raises(InputError, match=r"cannot write"):
            write_bytes(path, b"new")
    assert not list(tmp_path.iterdir())


def test_a_special_file_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    for name in ("pipe", "link"):
        with pytest.raises(InputError, match="device, pipe or socket"):
            write_bytes(tmp_path / name, b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_is_written_through(earlier, dangling):
    link = earlier.with_name("latest.onnx")
    link.symlink_to(earlier.name)
    if dangling:
        earlier.unlink()
    write_bytes(link, b"new")
    assert link.is_symlink()
    assert earlier.read_bytes() == b"new"


def test_impossible_paths_are_refused_before_any_work(earlier):
    loop = earlier.with_name("loop")
    loop.symlink_to("loop")
    for path in (loop, earlier / "inside", earlier.with_name("x" * 300), "a\0b"):
        refuse_overwriting(path, earlier)
        with pytest.raises(InputError, match="cannot write"):
            check_output(path)


@pytest.mark.parametrize("protected", ["folder", "file"])
def test_what_may_not_be_written_is_refused(earlier, protected):
    denied = earlier.parent if protected == "folder" else earlier
    # Mocked, because permission bits do not stop root.
    with mock.patch("os.access", lambda path, _: path != denied), pytest.raises(InputError, match="may write to"):
        write_bytes(earlier, b"new")
    assert is_untouched(earlier)


def test_an_input_is_recognised_under_any_name(earlier):
    folder = earlier.parent
    (folder / "soft").symlink_to(earlier)
    os.link(earlier, folder / "hard")
    for output in (earlier, folder / "soft", folder / "hard", folder / "new" / ".." / earlier.name):
        with pytest.raises(InputError, match="would overwrite"):
            refuse_overwriting(output, folder / "other", earlier)
