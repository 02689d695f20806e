"""A bounded load on a server that this script starts on loopback. Linux only.

python benchmarks/server_load.py LARGE_JPEGS [--clients 32] [--each 6]
"""

import argparse
import asyncio
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import httpx
import numpy as np


def peak_megabytes(process):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
        // 1024
    )


async def load(url, photos, clients, each):
    statuses, waits = Counter(), {"diagnose": [], "health": []}
    async with httpx.AsyncClient(base_url=url, timeout=120, trust_env=False) as http:

        async def timed(name, request):
            started = time.perf_counter()
            statuses[name, (await request).status_code] += 1
            waits[name].append(1000 * (time.perf_counter() - started))

        async def client(number):
            for turn in range(each):
                files = {"photo": photos[(number + turn) % len(photos)]}
                await timed("diagnose", http.post("/api/diagnose", files=files))

        await http.get("/api/health")
        started = time.perf_counter()
        everyone = asyncio.gather(*map(client, range(clients)))
        while not everyone.done():
            await timed("health", http.get("/api/health"))
            await asyncio.sleep(0.05)
        await everyone
    print(f"{clients * each / (time.perf_counter() - started):.0f} photos/s; {dict(statuses)}")
    for name, values in waits.items():
        print(f"{name}: median {np.median(values):.0f} ms, slowest {max(values):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--each", type=int, default=6)
    arguments = parser.parse_args()
    photos = [path.read_bytes() for path in sorted(arguments.photos.glob("*.jpg"))]
    command = [sys.executable, "-m", "leafsight", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            idle = peak_megabytes(server)
            asyncio.run(load(url, photos, arguments.clients, arguments.each))
            print(f"Peak memory: {idle} MB before, {peak_megabytes(server)} MB under load")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
