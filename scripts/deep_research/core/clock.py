"""The time. `DEEP_NOW` fixes it, so that simulations can run whole commands on another day."""

import os
from datetime import datetime, timezone

from deep_research.core.errors import InputError


def now() -> datetime:
    fixed = os.environ.get("DEEP_NOW")
    if not fixed:
        return datetime.now(timezone.utc)
    try:
        return parse_timestamp(fixed)
    except ValueError:
        raise InputError(f"DEEP_NOW is {fixed!r}. Unset it, or give a time such as 2026-03-01T09:00:00Z.") from None


def timestamp(moment: datetime | None = None) -> str:
    return (moment or now()).astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_timestamp(text: str) -> datetime:
    moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
