import time


def wait_for(condition, what="the condition", timeout_seconds=240):
    """The condition's first true value. The limit is generous, because only a failing test reaches it."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        if waited > timeout_seconds:
            raise AssertionError(f"waited {timeout_seconds} s for {what}")
        time.sleep(min(0.05 + waited / 10, 0.5))  # asking takes CPU from what is waited for
    return value
