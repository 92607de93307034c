"""The register sees each tenant's cases in one order, and is the only writer of verdicts.

`rules.decide` turns a case into a journal entry and changes nothing. `books.projection` posts the entry.
The books are therefore a function of the journal, and can be rebuilt from it at any time.
"""
