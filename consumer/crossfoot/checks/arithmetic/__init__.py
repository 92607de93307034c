"""The identities of EN 16931, the ways in which correct documents depart from them, and why a sum fails.

Each identity is a module with its plain route and a tuple of branches. A branch is a function named for one
legitimate variation. It returns the route that holds under that variation, or None where the document gives no
evidence of it. `proofs` proves the identities in order, and `diagnosis` turns what did not tie into findings.
"""
