"""The running service: its stages, the checks on its topics, and its metrics."""
