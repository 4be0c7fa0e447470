"""Directions, scans, ranking, keywords, versions and schedules."""
