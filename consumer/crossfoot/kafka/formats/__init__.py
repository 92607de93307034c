"""Avro, and the Schema Registry: what `kafka.codec` is made of."""
