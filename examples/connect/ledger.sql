CREATE TABLE ledger (
    tenant      text   NOT NULL,
    document_id text   NOT NULL,
    revision    bigint NOT NULL,
    action      text   NOT NULL,
    -- Text, because the amounts and the time arrive as strings.
    payable     text,
    amount_due  text,
    currency    text,
    payment_method text,
    pay_to      text,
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

-- What a payment run takes. A bill that the supplier collects has nothing due, and one without pay_to needs an account
-- from the ERP's own records.
CREATE VIEW to_pay AS
SELECT tenant, document_id, currency, coalesce(amount_due, payable)::numeric AS amount_due, payment_method, pay_to
FROM (
    SELECT DISTINCT ON (tenant, document_id) * FROM ledger ORDER BY tenant, document_id, revision DESC
) AS latest
WHERE action IN ('book', 'amend') AND coalesce(amount_due, payable)::numeric <> 0;
