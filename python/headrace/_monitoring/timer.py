"""When something periodic is due."""

import time


class SecondOrStepTimer:
    """Is due at first, and then once in `every_secs` seconds or in `every_steps` steps."""

    def __init__(self, every_secs: float | None = None, every_steps: int | None = None) -> None:
        if (every_secs is None) == (every_steps is None):
            raise ValueError("Give exactly one of every_secs and every_steps")
        self._every_secs = every_secs
        self._every_steps = every_steps
        self.reset()

    def reset(self) -> None:
        """Forget the last trigger."""
        self._last_triggered_step: int | None = None
        self._last_triggered_time = 0.0

    def should_trigger_for_step(self, step: int) -> bool:
        """Whether the action is due. It is never due twice for one step."""
        last = self._last_triggered_step
        if last is None:
            return True
        if self._every_secs is not None:
            return time.time() >= self._last_triggered_time + self._every_secs and step != last
        return bool(step >= last + (self._every_steps or 1))

    def update_last_triggered_step(self, step: int) -> tuple[float, int] | tuple[None, None]:
        """Record a trigger. Returns the seconds and the steps since the last, if there was one."""
        last_step, last_time = self._last_triggered_step, self._last_triggered_time
        self._last_triggered_step, self._last_triggered_time = step, time.time()
        if last_step is None:
            return None, None
        return self._last_triggered_time - last_time, step - last_step

    def last_triggered_step(self) -> int | None:
        """The step of the last trigger."""
        return self._last_triggered_step
