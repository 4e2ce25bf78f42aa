import re
from pathlib import Path

import psutil


def peak_memory(pid: int) -> float:
    """Megabytes resident at the highest, on Linux."""
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def family(pid: int | None = None) -> list[psutil.Process]:
    """A process, this one by default, and then all that it started."""
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def cpu_seconds(pid: int | None = None) -> float:
    """Of the whole family, with its members that have ended."""
    times = (process.cpu_times() for process in family(pid))
    return sum(each.user + each.system + each.children_user + each.children_system for each in times)
