-- A table that is published for logical replication cannot be updated without a key.
ALTER TABLE installation ADD PRIMARY KEY (id);
