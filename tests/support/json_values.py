"""Any JSON, for property tests."""

from decimal import Decimal

from hypothesis import strategies as st

fractions = st.builds(lambda digits, places: Decimal(f"{digits}E-{places}"), st.integers(), st.integers(1, 25))
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | fractions | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=8,
)


def nested(levels):
    return [nested(levels - 1)] if levels > 1 else []
