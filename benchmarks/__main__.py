"""Runs the server's benchmarks, or those that are named: python -m benchmarks [NAME...]"""

import subprocess
import sys

NAMES = (
    "webhooks",
    "busy_webhook",
    "comments",
    "organization",
    "editor_month",
    "workers",
    "month_end",
    "sweep",
    "stop",
    "action",
    "hostile_input",
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"there is no benchmark {min(unknown)}; choose from {', '.join(NAMES)}")
failed = []
for name in sys.argv[1:] or NAMES:
    print(f"== {name}", flush=True)
    if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"]):
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
