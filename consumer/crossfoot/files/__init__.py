"""Reads the files that users give: messages, spreadsheets and policies."""
