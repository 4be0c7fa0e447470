"""Errors, files, locks, settings and the clock: what every layer stands on."""
