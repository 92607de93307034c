"""One reader of each kind of value: numbers, dates, currencies, names, identifiers and JSON."""
