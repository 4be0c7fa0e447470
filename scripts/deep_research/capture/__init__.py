"""Bytes to snapshot: HTML, PDF, Office and plain files."""
