"""HTTP with limits and pacing, and one adapter per service."""
