"""The books in PostgreSQL, which all replicas and commands share. It needs the `postgres` extra."""
