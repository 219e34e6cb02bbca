"""Starting and stopping the ``workbench`` command."""

import errno
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from tests.lab_page import visit
from tests.servers import WORKBENCH, running
from workbench._hosting.access import DEFAULT_PORT, Access, bind


def attempt(*arguments):
    return subprocess.run([*WORKBENCH, *arguments], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_and_version_load_nothing_heavy(option):
    command = [sys.executable, "-X", "importtime", "-m", "workbench", option]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "workbench" in done.stdout
    assert "argparse" in loaded
    assert not loaded & {"numpy", "pandas", "numba", "voila", "tornado"}


@pytest.mark.parametrize("lessons", [False, True])
def test_a_busy_port_is_refused_in_one_line(lessons, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = attempt(*["lessons", str(tmp_path)] * lessons, "--no-browser", "--port", str(port))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert f"Port {port} is in use" in done.stderr


@pytest.mark.parametrize("below", ["", "lessons"])
def test_a_file_in_place_of_the_lessons_folder_is_named_and_kept(tmp_path, below):
    (file := tmp_path / "notes.txt").write_text("mine")
    done = attempt("lessons", str(file / below), "--no-browser", "--port", "0")
    assert (done.returncode, done.stderr.count("\n"), file.read_text()) == (1, 1, "mine")
    assert f"{file} is a file. Name a folder" in done.stderr


def test_without_a_port_the_next_free_one_is_taken():
    with bind("127.0.0.1", None)[0] as first, bind("127.0.0.1", None)[0] as second:
        assert second.getsockname()[1] > first.getsockname()[1]


@pytest.mark.parametrize("code", [errno.EACCES, 10013], ids=["EACCES", "WSAEACCES"])
def test_a_block_of_ports_that_windows_reserves_is_skipped(monkeypatch, code):
    def bind_sockets(port, host):
        if port < DEFAULT_PORT + 200:
            raise OSError(code, "Access is forbidden")
        return [port]

    monkeypatch.setattr("tornado.netutil.bind_sockets", bind_sockets)
    assert bind("127.0.0.1", None) == [DEFAULT_PORT + 200]
    with pytest.raises(ValueError, match=f"port {DEFAULT_PORT}: Access is forbidden"):
        bind("127.0.0.1", DEFAULT_PORT)


def test_a_ctrl_c_that_interrupts_no_system_call_still_stops_it(tmp_path):
    # As on Windows, interrupt_main only leaves a note, which Python reads when it next wakes.
    code = f"""
import _thread, os, threading, time
from workbench import cli
def press():
    while not os.path.exists({str(tmp_path / "press")!r}):
        time.sleep(0.1)
    time.sleep(1)
    _thread.interrupt_main()
threading.Thread(target=press, daemon=True).start()
raise SystemExit(cli.main(["--no-browser", "--port", "0"]))
"""
    with running([sys.executable, "-c", code]) as server:
        (tmp_path / "press").touch()
        assert server.process.wait(20) == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_leaves_no_process_and_no_traceback(page, stop):
    with running([*WORKBENCH, "--no-browser", "--port", "0"]) as server:
        visit(page, f"{server.url}?lab=online-ec").press("Play")
        children = psutil.Process(server.process.pid).children(recursive=True)
        assert server.kernels()
        server.process.send_signal(stop)
        assert server.process.wait(60) == 0
        assert not [child for child in children if child.is_running()]
        assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "teacher.invalid"])
def test_any_host_but_loopback_gets_a_token_and_says_so(host):
    access = Access.choose(host, None, None)
    assert len(access.token) >= 32
    assert access.url(80, "/").endswith(f"?token={access.token}")
    assert "a token is required" in access.notice()
    with pytest.raises(ValueError, match="a token is required"):
        Access.choose(host, "", None)
