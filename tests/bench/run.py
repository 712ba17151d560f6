"""Runs the benchmarks named, or all: each module here that has a main()."""

import importlib
import sys
from pathlib import Path

from harness import Unavailable

HERE = Path(__file__).resolve().parent
NOT_BENCHMARKS = {"harness", "instructions", "run"}


def main() -> None:
    sys.path.append(str(HERE.parent))
    known = sorted({path.stem for path in HERE.glob("*.py")} - NOT_BENCHMARKS)
    for name in sys.argv[1:] or known:
        if name not in known:
            sys.exit(f"no benchmark is called {name}; there are {', '.join(known)}")
        try:
            importlib.import_module(name).main()
        except Unavailable as reason:
            print(f"\n{name}: skipped: {reason}")


if __name__ == "__main__":
    main()
