"""Checks that weigh a document against the books. They read recorded facts, so a replay can run them again."""
