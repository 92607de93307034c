from crossfoot.checks import Findings, Invoice, Subject, check
from crossfoot.checks.page import missing_name, shown, text_finding


@check()
def supplier_not_on_page(subject: Subject[Invoice]) -> Findings:
    """The supplier's name is not printed, or is only the start of the name that is.

    Case, accents, punctuation, line wraps and the characters that OCR confuses do not matter. A legal form may be
    spelt out or left out, but not exchanged for another.

    Cannot see: a name that stands only in a logo, which fails although it is right.
    """
    page, name = subject.page, subject.document.supplier_name
    if page is None or not name:
        return None
    if not page.names.find(name):
        return [missing_name(page, "supplier_name", name)]
    if longer := page.names.longer_name(name):
        whole = shown(page, longer)
        return [text_finding(page, "supplier_name", name, f'is only part of "{whole}"', "truncated", longer, whole)]
    return []
