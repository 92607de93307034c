"""The policy, a file to each table."""

from crossfoot.policy.model import Policy

__all__ = ["Policy"]
