"""A broker and a demo for one machine."""
