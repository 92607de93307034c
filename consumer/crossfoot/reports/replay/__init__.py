"""Judges recorded readings again under another policy.

`sources` gives the readings with their results: from `reuse` where a change cannot reach the page, and otherwise from
`rejudge`. `totals` adds them up into the `report`, and `plan` finds what to apply. Only `applying` writes to Kafka.
"""
