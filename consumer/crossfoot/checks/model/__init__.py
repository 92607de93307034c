"""Checks that weigh what a model answered. Each can send a document to review, and none can accept one."""
