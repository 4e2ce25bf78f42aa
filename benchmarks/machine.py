import re
from pathlib import Path


def peak_memory(pid: int | str = "self") -> float:
    """Megabytes resident at the highest, on Linux."""
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6
