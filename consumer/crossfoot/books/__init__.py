"""The books: the projection of the journal, and the queries that everyone reads it by."""
