"""Bank accounts as the books keep them: an IBAN, or a domestic number as CODE/NUMBER."""

from crossfoot.text.names import identifier_key

_TAIL = 6
_SHORTEST = 4


def account_keys(iban: str | None, number: str | None = None, code: str | None = None) -> list[str]:
    """A stand-in such as "n/a" is no account, and a BIC is no part of one.

    >>> account_keys("gb29 nwbk 6016 1331 9268 19", "0031926819", "60-16-13"), account_keys("n/a", "1234567", "BIC")
    (['GB29NWBK60161331926819', '601613/31926819'], ['/1234567'])
    """
    if not (iban or number):
        return []
    whole, bare, bank = (identifier_key(each or "") for each in (iban, number, code))
    domestic = bare if _is_an_iban(bare) else f"{bank if bank.isdigit() else ''}/{bare.lstrip('0')}"
    given = ((whole.removeprefix("IBAN"), whole), (domestic, bare))
    return list(dict.fromkeys(key for key, text in given if sum(map(str.isdigit, text)) >= _SHORTEST))


def are_one_account(one: str, other: str) -> bool:
    """An IBAN holds its domestic number, and a bank's code may be left out.

    >>> [are_one_account("601613/31926819", each) for each in ("GB29NWBK60161331926819", "/31926819", "2/31926819")]
    [True, True, False]
    """
    (code, slash, number), (other_code, other_slash, other_number) = one.rpartition("/"), other.rpartition("/")
    if slash and other_slash:
        return code + number == other_code + other_number or (number == other_number and not (code and other_code))
    if slash or other_slash:
        iban, parts = (other, (code, number)) if slash else (one, (other_code, other_number))
        return all(part in iban[4:] for part in parts)
    return one == other


def is_among(account: str, others: list[str]) -> bool:
    return any(are_one_account(account, other) for other in others)


def tail_of(account: str) -> str:
    """What an account is looked up by, since in most countries it is the same in both forms."""
    return account[-_TAIL:]


def show_account(account: str) -> str:
    return account.replace("/", " ").strip()


def _is_an_iban(key: str) -> bool:
    return len(key) >= 15 and key[:2].isalpha() and key[2:4].isdigit()
