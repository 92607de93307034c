"""What belongs to a process: its log, its garbage collector, its workers and threads."""
