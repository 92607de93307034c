"""Checks of a model's answers. Each can send a document to review, and none can accept one."""
