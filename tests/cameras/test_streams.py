"""`run` on cameras that the tests start on loopback."""

import functools
import http.server
import itertools
import json
import multiprocessing
import signal
import subprocess
import sys
import time

import av
import pytest
from PIL import Image

import recipe_engine
from recipe_engine.images.streams import stream_name

from ..deploy.support import detector
from ..support.videos import PASSWORD, Camera, save_video, serving


def reds(level, count):
    return [Image.new("RGB", (64, 48), (level, 0, 0))] * count


@pytest.fixture
def model(tmp_path):
    return detector(tmp_path / "m.onnx")


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_lost_stream_is_opened_again_and_its_password_is_never_shown(cli, model, tmp_path, scheme):
    with serving(Camera, runs=[reds(128, 12), reds(255, 12)], pause=0.005) as host:
        url = f"{scheme}://admin:{PASSWORD}@{host}/live?key={PASSWORD}"
        outcome = cli("run", model, url, "--jsonl", "--reconnect", 0.4, "-o", tmp_path / "out")
    lines = list(map(json.loads, outcome.out.splitlines()))
    scores, numbers = [line["detections"][0]["score"] for line in lines], [line["frame"] for line in lines]
    assert scores[0] < 0.6 and scores[-1] > 0.85 and numbers == sorted(set(numbers))
    assert outcome.status == 2 and outcome.err.count("lost the stream") == 2 and "did not come back" in outcome.err
    (drawn,) = (tmp_path / "out").iterdir()
    assert lines[0]["image"] == f"{scheme}://{host}" and PASSWORD not in outcome.out + outcome.err + drawn.name
    with av.open(drawn) as container:
        assert len(list(container.decode())) == len(lines)


def test_a_slow_reader_gets_the_newest_frame(model):
    with (
        serving(Camera, runs=[itertools.cycle(reds(128, 1))], pause=0.001) as host,
        recipe_engine.load(model) as loaded,
    ):
        watching = loaded.watch(f"http://admin:{PASSWORD}@{host}")
        numbers = [time.sleep(0.1) or each.frame for each in itertools.islice(watching, 3)]
    assert numbers[2] > 2 and watching.dropped == numbers[2] - 2 and "dropped" in next(watching.notes())


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_process_that_is_forked_during_a_video_does_not_hang(model, tmp_path):
    with recipe_engine.load(model) as loaded:
        predictions = iter(loaded.watch(save_video(tmp_path / "a.mp4", reds(128, 30))))
        next(predictions)
        child = multiprocessing.get_context("fork").Process(target=int)  # `apply` forks too, to infer shapes
        child.start()
        child.join(30)
        child.kill()
        assert child.exitcode == 0 and len(list(predictions)) == 29


def test_a_recording_on_a_server_is_read_whole_and_once(model, tmp_path):
    with av.open(save_video(tmp_path / "a.mp4", reds(128, 30))) as source, av.open(tmp_path / "a.ts", "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            copy.mux(packet)
    with serving(functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)) as host:
        assert [each.frame for each in recipe_engine.run(model, f"http://{host}/a.ts").predictions] == list(range(30))


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_a_playable_video(model, tmp_path, stop):
    with serving(Camera, runs=[itertools.cycle(reds(200, 1))], pause=0.005) as host:
        words = ["run", model, f"rtsp://admin:{PASSWORD}@{host}/a", "--jsonl", "-o", tmp_path / "out"]
        with subprocess.Popen([sys.executable, "-m", "recipe_engine", *words], stdout=subprocess.PIPE) as process:
            lines = list(itertools.islice(process.stdout, 5))
            process.send_signal(stop)
            lines += process.stdout
    with av.open(next((tmp_path / "out").iterdir())) as container:
        assert process.returncode == 0 and len(list(container.decode())) == len(lines) >= 5


def test_errors_name_the_host_alone(cli, model):
    with serving(Camera, runs=[]) as host:
        url = f"rtsp://admin:wrong-{PASSWORD}@{host}/a"
        for words, says in (
            ([model, url], f"{host}: Server returned 401"),
            ([url, model], "the model comes first"),
            ([model, url, url], "given with other files"),
            ([model, "/dev/v4l/by-id/no-such-camera"], "v4l2-ctl"),
        ):
            outcome = cli("run", *words, "--json")
            assert outcome.status == 2 and says in outcome.err and PASSWORD not in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("RTSP://me:p@ss@cam.example:554/a", "rtsp://cam.example:554"),
        ("rtsp://cam.example/user=me&password=pw", "rtsp://cam.example"),
        ("http://cam.example/a?password=p@ss", "http://..."),
        ("rtsp://me:p/w@cam.example", "rtsp://..."),
        ("rtsp://me:pw", "rtsp://..."),
        ("https:/me:pw@[::1]:80", "https://[::1]:80"),
    ],
)
def test_a_streams_name_holds_no_password(url, name):
    assert stream_name(url) == name
