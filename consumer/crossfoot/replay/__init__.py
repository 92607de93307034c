"""Judges history again under another policy."""
