"""When a model reads the page again."""

from typing import Literal

from pydantic import Field

from crossfoot.policy.section import Section


class SecondPass(Section):
    mode: Literal["off", "risky", "all"] = "off"
    model: str = "claude-sonnet-5-6"
    deadline_seconds: int = Field(default=900, gt=0)
    """How long a document waits out an outage before it goes to review."""
