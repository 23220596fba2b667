import importlib
import sys

PARTS = ("speed", "scaling", "methods", "models", "search", "logs")
SLOW_PARTS = ("accuracy", "coverage", "casino", "strength", "learner")

for part in sys.argv[1:] or PARTS:
    if part not in PARTS + SLOW_PARTS:
        sys.exit(f"The parts are {', '.join(PARTS + SLOW_PARTS)}.")
    module = importlib.import_module(f"benchmarks.{part}")
    print(f"\n## {module.__doc__}\n", flush=True)
    module.main()
