import time


def wait_for(condition, what="the condition", timeout_seconds=120):
    """The condition's first true value. The limit is generous, because only a failing test reaches it."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout_seconds} s for {what}")
        time.sleep(0.05)
    return value
