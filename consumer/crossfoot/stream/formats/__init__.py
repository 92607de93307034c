"""Avro, and the Schema Registry: what `stream.codec` is made of."""
