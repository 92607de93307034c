"""Kafka itself: the cluster, its topics, readers and senders, formats, and the transactional loop."""
