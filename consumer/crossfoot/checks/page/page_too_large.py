from typing import Any

from crossfoot.checks import Findings, Subject, check, flag


@check(asks_for_a_look=True, always_enforced=True)
def page_too_large(subject: Subject[Any]) -> Findings:
    """The page has more cells or more numbers than are read, so no value was looked up on it.

    The limits are far above any real bill, and keep one page from taking a replica's memory.

    Cannot see: anything on such a page.
    """
    if subject.text is None:
        return None
    if subject.page is not None:
        return []
    message = f"{subject.excess}, and was not read"
    return [flag("source_text", "too_large", message)]
