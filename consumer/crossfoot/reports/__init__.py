"""The commands that report: replay, calibrate, train, explain, export, examples and policy."""
