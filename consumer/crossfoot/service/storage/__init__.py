"""Joins the books to the journal on Kafka: catching up, backup, restore and erasure."""
