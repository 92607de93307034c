apiVersion: v2
name: crossfoot
description: A gate on Kafka between a model that extracts invoices and the ledger that pays them.
type: application
version: 3.0.0
appVersion: "3.0.0"
kubeVersion: ">=1.27.0-0"
keywords: [kafka, invoices, llm, verification]
