import importlib
import os
import platform
import re
import sys
from pathlib import Path

import psutil

PARTS = ("speed", "search", "start", "scaling", "auto", "methods", "models", "shapes", "logs")
SLOW_PARTS = ("accuracy", "coverage", "casino", "strength", "learner")

processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1]
print(
    f"{os.cpu_count()} cores of {processor or platform.machine()}, "
    f"{psutil.virtual_memory().total / 2**30:.0f} GB, Python {platform.python_version()}"
)
for part in sys.argv[1:] or PARTS:
    if part not in PARTS + SLOW_PARTS:
        sys.exit(f"The parts are {', '.join(PARTS + SLOW_PARTS)}.")
    module = importlib.import_module(f"benchmarks.{part}")
    print(f"\n## {module.__doc__} (`{part}`)\n", flush=True)
    module.main()
