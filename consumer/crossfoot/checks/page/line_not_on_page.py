from crossfoot.checks import Findings, Invoice, Subject, check
from crossfoot.checks.page import text_finding


@check()
def line_not_on_page(subject: Subject[Invoice]) -> Findings:
    """No word of a line's description is on the page.

    The line was invented, or comes from another document. Descriptions are often shortened or joined from several
    rows, so one word, or the start of one, is enough. Switch this off for an extractor that translates them.

    Cannot see: a description that belongs to another line of the same page.
    """
    page = subject.page
    described = [
        (index, line.description) for index, line in enumerate(subject.document.line_items) if line.description
    ]
    if page is None or not described:
        return None
    return [
        text_finding(page, f"line_items[{index}].description", description, "is not on the page", "not_printed", None)
        for index, description in described
        if not page.spellings.shares_a_word(description)
    ]
