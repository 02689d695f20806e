"""How far a run has come, by steps or by the clock."""

import statistics
import time
from collections import deque
from collections.abc import Callable

from accelerate.utils import broadcast_object_list

# Calibration, export and scoring come after the last step.
_EXPORT_SECONDS = 32.0
INFERENCE_COST = 0.4  # Of a training step on the same photo.
_LEAST_TRAINING_SHARE = 0.1
_STEPS_REMEMBERED = 15


class Clock:
    """The run's seconds, including those before a resume."""

    def __init__(self, started: float, earlier_seconds: float = 0.0) -> None:
        self._zero = started - earlier_seconds

    def seconds(self) -> float:
        return time.monotonic() - self._zero


class StepBudget:
    def __init__(self, total_steps: int, steps_done: int) -> None:
        self._total, self._done = total_steps, steps_done
        self.progress = steps_done / total_steps

    def spend(self, photos: int) -> None:
        self._done += 1
        self.progress = self._done / self._total

    def forecast(self) -> Callable[[int], float]:
        """The progress at each step from now, for a loader that works ahead."""
        first = self._done
        return lambda step: (first + step) / self._total


class TimeBudget:
    """Stops early enough for the work that follows training to fit in the time as well."""

    def __init__(self, minutes: float, clock: Clock, resumed: bool, closing_photos: int) -> None:
        self._seconds = minutes * 60
        self._clock, self._closing_photos = clock, closing_photos
        self._first_step = 0.0 if resumed else clock.seconds()
        self._last_step = clock.seconds()
        self._seconds_per_photo: deque[float] = deque(maxlen=_STEPS_REMEMBERED)
        self.progress = min(resumed * clock.seconds() / self._seconds, 0.999)

    def forecast(self) -> Callable[[int], float]:
        """The clock cannot be foretold, so a loader that works ahead gets the progress so far."""
        return lambda _: self.progress

    def spend(self, photos: int) -> None:
        now = self._clock.seconds()
        self._seconds_per_photo.append((now - self._last_step) / photos)
        self._last_step = now
        # A median, as the first step of an epoch also counts the validation before it.
        per_photo = statistics.median(self._seconds_per_photo)
        closing = _EXPORT_SECONDS + self._closing_photos * per_photo * INFERENCE_COST
        span = max(
            self._seconds - closing - self._first_step, _LEAST_TRAINING_SHARE * self._seconds
        )
        progress = [min(max(self.progress, (now - self._first_step) / span), 1.0)]
        # Every process must stop at the same step.
        self.progress = broadcast_object_list(progress)[0]
