"""Forks, exits and installation, each in an interpreter of its own."""

import shutil
import subprocess
import sys

import pytest

from receivers import PACKAGE, events, lost, run_script


def ids(lines):
    return sorted(event["id"] for event in events(lines))


def test_a_fork_sends_its_own_events_under_its_own_name(pull):
    run_script("""
        import os, sys, recalld
        producer = recalld.Producer(sys.argv[1])
        producer.outcome("sent", 1)
        producer.flush()
        producer.outcome("queued", 1)
        if os.fork() == 0:
            producer.outcome("child", 1)
            sys.exit()
        assert os.wait()[1] == 0
        producer.outcome("parent", 1)
    """, pull.address)
    lines = pull.read(4)
    assert ids(lines) == ["child", "parent", "queued", "sent"]
    assert len({line["source"] for line in lines}) == 2
    assert lost(lines) == 0


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_children_flush_at_exit(pull, tmp_path, method):
    script = tmp_path / "server.py"
    script.write_text(f"""
import multiprocessing, recalld
producer = recalld.Producer({pull.address!r})
def serve(id):
    producer.outcome(id, 1)
if __name__ == "__main__":
    serve("parent")
    child = multiprocessing.get_context({method!r}).Process(target=serve, args=("child",))
    child.start()
    child.join()
""")
    run_script("import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')", script)
    assert ids(pull.read(2)) == ["child", "parent"]


def test_a_forgotten_producer_sends_and_ends_its_thread(pull):
    run_script("""
        import sys, threading, time, recalld
        recalld.Producer(sys.argv[1]).outcome("x", 1)
        while threading.active_count() > 1:
            time.sleep(0.01)
    """, pull.address)
    assert ids(pull.read(1)) == ["x"]


def test_exit_gives_up_on_an_absent_daemon_and_says_so(tmp_path):
    result = run_script("""
        import sys, recalld
        producer = recalld.Producer(sys.argv[1], timeout=0.1)
        producer.outcome("x", 1)
    """, f"ipc://{tmp_path}/absent")
    assert "closed before every event could be sent" in result.stderr


def test_it_installs_from_a_wheel(pull, tmp_path):
    source, site = shutil.copytree(PACKAGE, tmp_path / "source"), tmp_path / "site"
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True)
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", site,
                    source / "dist" / "recalld-0.1.0-py3-none-any.whl"], check=True)
    assert (site / "recalld" / "py.typed").exists()
    run_script("import sys, recalld; recalld.Producer(sys.argv[1]).outcome('x', 1)", pull.address, path=site)
    assert ids(pull.read(1)) == ["x"]
