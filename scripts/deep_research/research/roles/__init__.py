"""Roles that the model, or its subagents, can be handed. Each has `prepare` and `accept`."""
