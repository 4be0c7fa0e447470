"""The roles that a task can be written for. Each module has `prepare` and `accept`, or else `write_task`."""

import importlib
from types import ModuleType

RESEARCH_ROLES = ("reader", "analyst", "writer", "synthesist")
ROLES = (*RESEARCH_ROLES, "reviewer", "judge")
_MODULES = {"reviewer": "review.reviewer.reviewing", "judge": "review.evaluation.judge"}


def role_module(role: str) -> ModuleType:
    return importlib.import_module(f"deep_research.{_MODULES.get(role, f'research.roles.{role}')}")
