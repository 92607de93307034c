"""Judges recorded readings again under another policy.

`sources` gives the readings, `rejudge` judges each under every policy, and `totals` adds them up into the `report`.
Only `applying` writes to Kafka.
"""
