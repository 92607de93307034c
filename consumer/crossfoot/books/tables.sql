-- The tables of both stores, as PostgreSQL's first migration makes them. Only SQLite reads WITHOUT ROWID.
-- An `id` is the digest of a tenant followed by that of a key, so that any text fits an index and a tenant is a range.
CREATE TABLE positions (
    partition integer PRIMARY KEY,
    epoch bigint NOT NULL,
    sequence bigint NOT NULL DEFAULT 0,
    body bytea
);

CREATE TABLE entries (
    partition integer,
    sequence bigint,
    id bytea NOT NULL,
    kind text NOT NULL,
    decision_key bytea,
    verdict_key bytea,
    read_at double precision,
    decided_at double precision NOT NULL,
    has_page boolean NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (partition, sequence)
);
CREATE INDEX entries_by_document ON entries (id);

CREATE TABLE cases (
    partition integer,
    position bigint,
    id bytea NOT NULL,
    decided_at double precision NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (partition, position)
);
CREATE INDEX cases_by_document ON cases (id);

CREATE TABLE documents (id bytea PRIMARY KEY, body bytea NOT NULL);
CREATE TABLE records (id bytea PRIMARY KEY, body bytea NOT NULL);
CREATE TABLE fingerprints (id bytea PRIMARY KEY) /* WITHOUT ROWID */;
CREATE TABLE erased (id bytea PRIMARY KEY, tenant text NOT NULL, revision integer NOT NULL) /* WITHOUT ROWID */;
CREATE TABLE links (id bytea, key bytea, rank bytea, value bytea NOT NULL, PRIMARY KEY (id, key, rank)) /* WITHOUT ROWID */;
CREATE TABLE facets (id bytea, name text, value text, PRIMARY KEY (id, name, value)) /* WITHOUT ROWID */;

-- Each bill under each of its duplicate keys.
CREATE TABLE claims (
    id bytea,
    party bytea,
    state smallint,
    rank bigint,
    document bytea,
    body bytea NOT NULL,
    PRIMARY KEY (id, party, state, rank, document)
) /* WITHOUT ROWID */;

CREATE TABLE feedback (
    id bytea,
    reading_case bigint,
    said text NOT NULL,
    sequence bigint NOT NULL,
    PRIMARY KEY (id, reading_case)
) /* WITHOUT ROWID */;

CREATE TABLE tallies (
    partition integer,
    measure text,
    bucket bigint,
    label text,
    hit boolean,
    count bigint NOT NULL,
    PRIMARY KEY (partition, measure, bucket, label, hit)
) /* WITHOUT ROWID */;

CREATE TABLE listings (
    id bytea,
    partition integer NOT NULL,
    tenant text NOT NULL,
    document_id text NOT NULL,
    is_aside boolean,
    standing text NOT NULL,
    waiting text,
    since double precision NOT NULL,
    document_type text NOT NULL,
    supplier_id text NOT NULL,
    supplier text NOT NULL,
    number text NOT NULL,
    day text NOT NULL,
    currency text NOT NULL,
    total text NOT NULL,
    size double precision NOT NULL,
    words text NOT NULL,
    reason text NOT NULL,
    checks text NOT NULL,
    PRIMARY KEY (id, is_aside)
);
CREATE INDEX by_age ON listings (since);
CREATE INDEX waiting_by_age ON listings (since, waiting) WHERE waiting IS NOT NULL;
CREATE INDEX waiting_by_size ON listings (size) WHERE waiting IS NOT NULL;
