"""Running leafsight and its peers as users do, each in a process of its own."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile

LEAFSIGHT = (sys.executable, "-m", "leafsight")
# A child's peak memory starts from its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[2:], cwd=sys.argv[1], stdout=subprocess.DEVNULL, check=True)
megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
print(f"{time.perf_counter() - started:.1f} s, {megabytes:.0f} MB")
"""


def output_of(*command):
    environment = os.environ | {"YOLO_OFFLINE": "true"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def cost_of(*arguments):
    """The time and peak memory of a leafsight command, run in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        return output_of(sys.executable, "-c", _MEASURE, folder, *LEAFSIGHT, *arguments).strip()


@contextlib.contextmanager
def served(model):
    """The address and process number of a server on loopback."""
    command = [*LEAFSIGHT, "serve", "--port", "0", "--model", model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0], server.pid
        finally:
            server.terminate()
