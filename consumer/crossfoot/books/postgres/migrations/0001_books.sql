-- An `id` is the digest of a tenant followed by that of a key, so that any text fits an index and a tenant is a range.
-- A `body` is Crossfoot's own. Reports use the views at the end.
CREATE EXTENSION IF NOT EXISTS pg_trgm;

CREATE TABLE installation (id text NOT NULL, journal_id text NOT NULL);
CREATE UNIQUE INDEX only_one ON installation ((true));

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
CREATE INDEX entries_with_a_page ON entries (partition, decided_at) WHERE has_page;
CREATE INDEX erasures ON entries (decision_key) WHERE kind = 'erasure';
CREATE INDEX entries_by_time ON entries USING brin (decided_at, read_at);

CREATE TABLE cases (
    partition integer,
    position bigint,
    id bytea NOT NULL,
    decided_at double precision NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (partition, position)
);
CREATE INDEX cases_by_document ON cases (id);
CREATE INDEX cases_by_age ON cases (partition, decided_at);

-- These are compressed already.
ALTER TABLE entries ALTER body SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
ALTER TABLE cases ALTER body SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);

CREATE TABLE documents (id bytea PRIMARY KEY, body bytea NOT NULL) WITH (toast_tuple_target = 8160);
CREATE TABLE records (id bytea PRIMARY KEY, body bytea NOT NULL) WITH (fillfactor = 70);
CREATE TABLE fingerprints (id bytea PRIMARY KEY);
CREATE TABLE erased (id bytea PRIMARY KEY, tenant text NOT NULL, revision integer NOT NULL);
CREATE TABLE links (id bytea, key bytea, rank bytea, value bytea NOT NULL, PRIMARY KEY (id, key, rank));
CREATE TABLE facets (id bytea, name text, value text, PRIMARY KEY (id, name, value));

CREATE TABLE claims (
    id bytea,
    party bytea,
    state smallint,
    rank bigint,
    document bytea,
    body bytea NOT NULL,
    PRIMARY KEY (id, party, state, rank, document)
);

CREATE TABLE feedback (
    id bytea,
    reading_case bigint,
    said text NOT NULL,
    sequence bigint NOT NULL,
    PRIMARY KEY (id, reading_case)
);

CREATE TABLE tallies (
    partition integer,
    measure text,
    bucket bigint,
    label text,
    hit boolean,
    count bigint NOT NULL,
    PRIMARY KEY (partition, measure, bucket, label, hit)
) WITH (fillfactor = 70);

CREATE TABLE listings (
    id bytea,
    partition integer NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    document_id text COLLATE "C" NOT NULL,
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
CREATE INDEX by_size ON listings (size);
CREATE INDEX by_words ON listings USING gin (words gin_trgm_ops);
CREATE INDEX waiting_by_age ON listings (since) INCLUDE (id, partition, standing, waiting) WHERE waiting IS NOT NULL;
CREATE INDEX waiting_by_size ON listings (size) WHERE waiting IS NOT NULL;

CREATE VIEW bookings AS
SELECT tenant, document_id, document_type, nullif(supplier_id, '') AS supplier_id, supplier AS supplier_name,
    nullif(number, '') AS invoice_number, nullif(day, '')::date AS invoice_date, nullif(currency, '') AS currency,
    total::numeric AS payable
FROM listings
WHERE standing IN ('booked', 'audit') AND document_type IN ('invoice', 'credit_note', 'receipt');

CREATE VIEW totals_by_tenant AS
SELECT tenant, date_trunc('month', invoice_date)::date AS month, currency, count(*) AS documents, sum(payable) AS payable
FROM bookings
GROUP BY 1, 2, 3;

CREATE VIEW totals_by_supplier AS
SELECT tenant, supplier_id, min(supplier_name) AS supplier_name, currency, count(*) AS documents, sum(payable) AS payable
FROM bookings
GROUP BY tenant, supplier_id, CASE WHEN supplier_id IS NULL THEN supplier_name END, currency;

CREATE VIEW queue AS
SELECT tenant, document_id, standing, to_timestamp(since) AS since, supplier AS supplier_name, reason
FROM listings
WHERE waiting IS NOT NULL;
