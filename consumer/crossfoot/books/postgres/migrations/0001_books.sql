-- What PostgreSQL adds to `books/tables.sql`: indexes and settings for a large table, and the views for reports.
CREATE EXTENSION IF NOT EXISTS pg_trgm;

CREATE TABLE installation (id text NOT NULL, journal_id text NOT NULL);
CREATE UNIQUE INDEX only_one ON installation ((true));

CREATE INDEX entries_with_a_page ON entries (partition, decided_at) WHERE has_page;
CREATE INDEX erasures ON entries (decision_key) WHERE kind = 'erasure';
CREATE INDEX entries_by_time ON entries USING brin (decided_at, read_at);
CREATE INDEX cases_by_age ON cases (partition, decided_at);

-- These are compressed already.
ALTER TABLE entries ALTER body SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
ALTER TABLE cases ALTER body SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
ALTER TABLE documents SET (toast_tuple_target = 8160);
ALTER TABLE records SET (fillfactor = 70);
ALTER TABLE tallies SET (fillfactor = 70);
ALTER TABLE listings ALTER tenant TYPE text COLLATE "C", ALTER document_id TYPE text COLLATE "C";

CREATE INDEX by_size ON listings (size);
CREATE INDEX by_words ON listings USING gin (words gin_trgm_ops);
DROP INDEX waiting_by_age;
CREATE INDEX waiting_by_age ON listings (since) INCLUDE (id, partition, standing, waiting) WHERE waiting IS NOT NULL;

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
