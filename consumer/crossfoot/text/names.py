"""Keys under which two spellings of one name or identifier meet.

The register stores these keys, so a change to one of these functions needs a new version of its cache.
"""

import re
import unicodedata

_LEGAL_FORMS = frozenset(
    """ab ag aps as bhd bv bvba co company corp corporation eurl gbr gmbh inc incorporated kg kk lda limited llc llp
    ltd ltda nv ohg oy oyj plc pte pty pvt sa sarl sas sasu sdn se sl slu spa srl ug""".split()  # noqa: SIM905
)
_ATTACHED_LEGAL_FORMS = re.compile(r"株式会社|有限会社|合同会社|股份有限公司|有限责任公司|有限公司|\(株\)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_TAX_AFFIXES = re.compile("^[A-Z]{2}|(?:MWST|TVA|IVA|MVA)$")
_LEADING_ZEROS = re.compile("(?<![0-9])0+(?=[0-9])")
_NO_NUMBER = frozenset({"", "NA", "NONE", "NULL", "SN", "UNKNOWN"})
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|\d+")
_WORD = re.compile(r"[^\W_]+")


def _fold(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return text.casefold()


def name_key(name: str) -> str:
    """A company's name without case, accents, punctuation or legal form.

    >>> name_key("Müller & Söhne G.m.b.H.") == name_key("MULLER SOHNE")
    True
    """
    words = _WORD.findall(_ATTACHED_LEGAL_FORMS.sub(" ", _fold(name)).replace(".", ""))
    words = [word for word in words if word != "and"] or words
    if len(words) > 1 and words[0] == "the":
        del words[0]
    while len(words) > 1 and words[-1] in _LEGAL_FORMS:
        words.pop()
    return "".join(words) or name


def identifier_key(identifier: str) -> str:
    """An invoice number, IBAN or tax id without case or punctuation.

    >>> identifier_key("hc-2041/a"), identifier_key("ＨＣ 2041 A")
    ('HC2041A', 'HC2041A')
    """
    return "".join(_WORD.findall(_fold(identifier))).upper() or identifier


def tax_id_key(tax_id: str) -> str | None:
    """A tax id without its country, which is often left out. None for a stand-in, which many suppliers would share.

    >>> tax_id_key("DE 136 695 976"), tax_id_key("136695976"), tax_id_key("n/a"), tax_id_key("000000000")
    ('136695976', '136695976', None, None)
    """
    key = _TAX_AFFIXES.sub("", identifier_key(tax_id))
    return key if sum(map(str.isdigit, key)) >= 5 and len(set(key)) > 1 else None


def number_key(number: str) -> str | None:
    """The number of an invoice or order without leading zeros. None for a stand-in.

    >>> number_key("INV-0042"), number_key("inv 42"), number_key("N/A"), number_key("-")
    ('INV42', 'INV42', None, None)
    """
    key = "".join(_WORD.findall(_fold(number))).upper()
    return None if key in _NO_NUMBER else _LEADING_ZEROS.sub("", key)


def number_parts_key(number: str) -> str:
    """For zeros that lead a later group, which `number_key` cannot tell from those within one.

    >>> number_parts_key("INV-2026-007"), number_parts_key("inv 2026/7")
    ('INV.2026.7', 'INV.2026.7')
    """
    return _LEADING_ZEROS.sub("", ".".join(_LETTERS_OR_DIGITS.findall(_fold(number)))).upper()
