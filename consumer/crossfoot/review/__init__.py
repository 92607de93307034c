"""The reviewers' page: a client like any other, which reads the journal and writes to the decisions topic."""
