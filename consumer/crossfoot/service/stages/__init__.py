"""The stages. Each has its own consumer group and transactional id, and runs on the same loop."""
