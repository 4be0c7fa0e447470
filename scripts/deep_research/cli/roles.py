"""The roles that a task can be written for. Each module has `prepare` and `accept`."""

import importlib
from types import ModuleType

RESEARCH_ROLES = ("reader", "analyst", "writer", "synthesist")
ROLES = (*RESEARCH_ROLES, "reviewer", "judge")


def role_module(role: str) -> ModuleType:
    package = "research.roles" if role in RESEARCH_ROLES else "review"
    return importlib.import_module(f"deep_research.{package}.{role}")
