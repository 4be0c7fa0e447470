"""The loop: framing, notes, gaps, conflicts, the report and role tasks."""
