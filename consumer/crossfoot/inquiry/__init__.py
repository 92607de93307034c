"""Questions about the past, answered from the cases and the journal. Nothing here writes to Kafka."""
