"""How commands print source text."""

from deep_research.text.material import fenced

__all__ = ["fenced"]
