"""In a process of their own, since pytest's may have threads."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
START = """
import os
from bot import parallel

parallel.WORKERS = 2

def in_processes(for_each, items, result):
    return parallel.in_processes(lambda batch: list(map(for_each, batch)), items, result)
"""


def run(code):
    return subprocess.run([sys.executable, "-c", START + code], capture_output=True, text=True, timeout=120)


def test_results_come_in_order_and_partly_from_other_processes():
    done = run(
        "found = list(in_processes(lambda n: (n, os.getpid()), range(1050), tuple[int, int]))\n"
        "print([n for n, _ in found] == list(range(1050)), found[-1][1] != os.getpid())"
    )
    assert done.stdout == "True True\n"


def test_an_error_in_another_process_keeps_its_kind_and_its_file():
    done = run("list(in_processes(lambda n: n == 700 and open('no such file'), range(1000), bool))")
    assert done.stderr.splitlines()[-1] == "FileNotFoundError: [Errno 2] No such file or directory: 'no such file'"


def test_the_processes_end_when_their_parent_is_killed():
    """`run` returns only when all of them have closed its output."""
    done = run("top = os.getpid(); list(in_processes(lambda n: n == 700 and os.kill(top, 9), range(1000), bool))")
    assert done.returncode == -9
