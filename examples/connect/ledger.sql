CREATE TABLE ledger (
    tenant      text   NOT NULL,
    document_id text   NOT NULL,
    revision    bigint NOT NULL,
    action      text   NOT NULL,
    -- Text, because the amounts and the time arrive as strings.
    payable     text,
    amount_due  text,
    currency    text,
    decided_at  text   NOT NULL,
    -- A verdict comes again after a crash of the sink, and must land on its own row.
    PRIMARY KEY (tenant, document_id, revision)
);

CREATE VIEW balances AS
SELECT tenant, currency,
       count(*) AS documents,
       -- Verdicts of 1.0 come without currency or amount_due. Amounts in unknown currencies have no sum.
       sum(payable::numeric) FILTER (WHERE currency IS NOT NULL) AS payable,
       sum(coalesce(amount_due, payable)::numeric) FILTER (WHERE currency IS NOT NULL) AS amount_due
FROM (
    -- An amendment carries the new total, not the difference.
    SELECT DISTINCT ON (tenant, document_id) * FROM ledger ORDER BY tenant, document_id, revision DESC
) AS latest
-- Filtered only now, or a voided document would fall back to its booking.
WHERE action IN ('book', 'amend')
GROUP BY tenant, currency;
