"""The process behind `leafsight`, `python -m leafsight` and `torchrun -m leafsight`."""

import gc
import os
import sys

_INTERRUPTED = 130


def main() -> None:
    if sys.argv[1:2] == ["diagnose"]:
        # NumPy would start a spinning thread on each core, for matrices that never come.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    try:
        from leafsight import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()  # Or Python's exit walks every object, several times.


if __name__ == "__main__":
    main()
