"""What kind of slip turns one number into another."""

from decimal import Decimal

_GROUP_DIGITS = 3
_LARGEST_SHIFT = 6


def shape_of(found: Decimal, right: Decimal) -> str | None:
    """The pattern that explains reading `right` as `found`, if there is one.

    >>> [shape_of(Decimal(found), Decimal("12480.00")) for found in ("1248.00", "12.48", "12840", "12430", "77")]
    ['digit_lost', 'digit_group_lost', 'digits_transposed', 'digit_misread', None]
    """
    if not found or not right or found == right:
        return None
    if found == -right:
        return "sign_flipped"
    found, right = abs(found), abs(right)
    if _lost_a_group(found, right):
        return "digit_group_lost"
    if found == int(right):
        return "decimals_lost"
    if any(found == right.scaleb(shift) for shift in range(-_LARGEST_SHIFT, _LARGEST_SHIFT + 1) if abs(shift) > 1):
        return "decimal_point_moved"
    decimals = max(0, *(-int(number.normalize().as_tuple().exponent) for number in (found, right)))
    slip = _slip(*(str(int(number.scaleb(decimals))) for number in (found, right)))
    return slip or ("digit_lost" if found == (right / 10).quantize(found) else None)


def _lost_a_group(found: Decimal, right: Decimal) -> bool:
    groups = (1000**count for count in range(1, right.adjusted() // _GROUP_DIGITS + 1))
    return any(found in (right / size, right // size, right % size) for size in groups)


def _slip(found: str, right: str) -> str | None:
    same = next(
        (at for at, (a, b) in enumerate(zip(found, right, strict=False)) if a != b), min(len(found), len(right))
    )
    found, right = found[same:], right[same:]
    if found == right[1:]:
        return "digit_lost"
    if right == found[1:]:
        return "digit_added"
    if found[1:] == right[1:]:
        return "digit_misread"
    return "digits_transposed" if found == right[1::-1] + right[2:] else None
