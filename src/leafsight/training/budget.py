"""How far a run has come, by steps or by the clock."""

import statistics
import time
from collections import deque
from collections.abc import Callable

from accelerate.utils import broadcast_object_list

# The export after the last step is mostly Python, so it is measured in turns of `python_pace`.
_EXPORT_TURNS = 100
_PACE_EVERY_SECONDS = 10.0
INFERENCE_COST = 0.4  # Of a training step on the same photo.
_LEAST_TRAINING_SHARE = 0.1
_STEPS_REMEMBERED = 15


def python_pace() -> float:
    """Seconds for a fixed piece of work: more on a slow machine, and on a busy one."""
    started = time.monotonic()
    sum(len(str(number)) for number in range(1_500_000))
    return time.monotonic() - started


class Clock:
    """The run's seconds, including those before a resume."""

    def __init__(self, started: float, earlier_seconds: float = 0.0) -> None:
        self._zero = started - earlier_seconds

        self._paces: deque[float] = deque(maxlen=3)
        self._next_pace = 0.0

    def seconds(self) -> float:
        return time.monotonic() - self._zero

    def export_seconds(self) -> float:
        """For one network, at the machine's recent pace."""
        if self.seconds() >= self._next_pace:
            self._paces.append(python_pace())
            self._next_pace = self.seconds() + _PACE_EVERY_SECONDS
        return _EXPORT_TURNS * statistics.fmean(self._paces)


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

    def __init__(
        self, minutes: float, clock: Clock, resumed: bool, closing_photos: int, networks: int = 1
    ) -> None:
        self._seconds, self._networks = minutes * 60, networks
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
        closing = self._networks * self._clock.export_seconds()
        closing += self._closing_photos * per_photo * INFERENCE_COST
        span = max(
            self._seconds - closing - self._first_step, _LEAST_TRAINING_SHARE * self._seconds
        )
        progress = [min(max(self.progress, (now - self._first_step) / span), 1.0)]
        # Every process must stop at the same step.
        self.progress = broadcast_object_list(progress)[0]
