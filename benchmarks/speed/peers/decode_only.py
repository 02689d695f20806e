"""The limit: JPEG decoding alone, at an eighth of the size, on all cores."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image


def decode(path):
    with Image.open(path) as image:
        image.draft(None, (1, 1))
        image.load()


with ThreadPoolExecutor(os.cpu_count()) as pool:
    list(pool.map(decode, Path(sys.argv[1]).iterdir()))
