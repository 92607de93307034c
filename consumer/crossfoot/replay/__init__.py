"""The commands that read history: replay, `explain`, `examples` and `policy`.

`history` loads the journal into scratch books. In a replay, `sources` gives the readings, `rejudge` judges each under
every policy, and `totals` adds them up into the `report`. Only `applying` writes to Kafka.
"""
