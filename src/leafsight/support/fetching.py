"""Downloading one file, with progress."""

import http.client
import urllib.error
import urllib.request
from typing import IO

from leafsight.errors import DataError, UsageError
from leafsight.support.progress import Progress

_TIMEOUT_SECONDS = 60
_BLOCK = 2**18


def fetch(url: str, file: IO[bytes], most_bytes: int) -> None:
    if not url.lower().startswith(("http://", "https://")):
        raise UsageError(f"{url!r} is not an http or https address.")
    too_large = DataError(f"{url} is past the limit of {most_bytes / 1e6:,.0f} MB.")
    try:
        with (
            urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            Progress("Downloading") as progress,
        ):
            total, done = response.length, 0
            if total and total > most_bytes:
                raise too_large
            while block := response.read(_BLOCK):
                done += len(block)
                if done > most_bytes:
                    raise too_large
                file.write(block)
                progress.update(done / total if total else None, f"{done / 1e6:,.0f} MB")
    except urllib.error.HTTPError as error:
        error.close()
        raise DataError(f"{url} answered {error.code} {error.reason}.") from error
    except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError) as e:
        raise DataError(f"{url} could not be downloaded: {getattr(e, 'reason', e)}.") from e
    except ValueError as error:
        raise UsageError(f"{url!r} is not a valid address: {error}.") from error
    if total and done < total:
        raise DataError(f"The download from {url} broke off. Try again.")
    file.seek(0)
