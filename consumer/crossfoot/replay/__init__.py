"""Judges history again under another policy.

`sources` gives the readings, `rejudge` judges each under every policy on trial, and the `worksheet` keeps the
outcomes until the journal has told what people said of them. `summing` then makes the `report`. Only `applying` writes.
"""
