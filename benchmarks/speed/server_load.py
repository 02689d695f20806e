"""Many clients at once, on a server that the benchmark starts on loopback."""

import asyncio
import re
import time
from collections import Counter
from pathlib import Path

import httpx
import numpy as np
from processes import served

CLIENTS, PHOTOS_EACH = 32, 6


def time_server_load(photos):
    contents = [path.read_bytes() for path in photos.phone]
    for name in ("crops", "crops-small"):
        print(f"{name}, {CLIENTS} clients with {PHOTOS_EACH} phone photos each")
        with served(name) as (url, process):
            idle = _peak_megabytes(process)
            asyncio.run(_load(url, contents))
            print(f"Peak memory: {idle} MB before, {_peak_megabytes(process)} MB under load\n")


def _peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1024


async def _load(url, photos):
    statuses, waits = Counter(), {"diagnose": [], "health": []}
    async with httpx.AsyncClient(base_url=url, timeout=120, trust_env=False) as http:

        async def timed(name, request):
            started = time.perf_counter()
            statuses[name, (await request).status_code] += 1
            waits[name].append(1000 * (time.perf_counter() - started))

        async def client(number):
            for turn in range(PHOTOS_EACH):
                files = {"photo": photos[(number + turn) % len(photos)]}
                await timed("diagnose", http.post("/api/diagnose", files=files))

        await http.get("/api/health")
        started = time.perf_counter()
        everyone = asyncio.gather(*map(client, range(CLIENTS)))
        while not everyone.done():
            await timed("health", http.get("/api/health"))
            await asyncio.sleep(0.05)
        await everyone
    print(
        f"{CLIENTS * PHOTOS_EACH / (time.perf_counter() - started):.0f} photos/s; {dict(statuses)}"
    )
    for name, values in waits.items():
        print(f"{name}: median {np.median(values):.0f} ms, slowest {max(values):.0f} ms")
