"""Who has which role for which tenants, as the access file gives it.

[people."Ana Silva"]
token = "..."
reviewer = ["north"]
viewer = ["*"]

[groups.controllers]
approver = ["north", "south"]
"""

import getpass
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from crossfoot.errors import CrossfootError
from crossfoot.files.policy import describe_problem, read_toml
from crossfoot.messages.event import DEFAULT_TENANT
from crossfoot.messages.values import FormatVersion
from crossfoot.policy import Policy
from crossfoot.policy.section import Section, refuse_unknown
from crossfoot.text.names import identifier_key

Role = Literal["viewer", "reviewer", "approver"]
EVERY_TENANT = "*"
SHORTEST_TOKEN = 16
LONGEST_NAME = 200
_HIGHEST_FIRST: tuple[Role, ...] = ("approver", "reviewer", "viewer")


def reviewer_name(text: str) -> str | None:
    """None if it cannot stand in the record as a name."""
    name = " ".join(text.split())
    return name if 0 < len(name) <= LONGEST_NAME and name.isprintable() else None


def login_name() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return reviewer_name(getpass.getuser()) or "unnamed"
    return "unnamed"


def person_on_record(given: str | None, flag: str) -> str:
    name = login_name() if given is None else reviewer_name(given)
    if name is None:
        raise CrossfootError(f"{flag} takes a name of 1 to {LONGEST_NAME} characters")
    return name


def is_usable_token(token: str) -> bool:
    return len(token) >= SHORTEST_TOKEN and token.isprintable() and token == token.strip()


def _a_name(name: str) -> str:
    if reviewer_name(name) != name:
        raise ValueError(f"a name has 1 to {LONGEST_NAME} characters, and single spaces")
    return name


class Grant(Section):
    """The tenants of each role."""

    viewer: list[str] = Field(default=[])
    reviewer: list[str] = Field(default=[])
    approver: list[str] = Field(default=[])


class Member(Grant):
    token: str | None = Field(default=None, repr=False)


@dataclass(frozen=True)
class Person:
    name: str
    grants: tuple[Grant, ...]

    @classmethod
    def everywhere(cls, name: str, role: Role) -> Self:
        return cls(name, (Grant.model_validate({role: [EVERY_TENANT]}),))

    @property
    def tenants(self) -> frozenset[str] | None:
        """Those that they may see. None is all."""
        named = frozenset(tenant for role in _HIGHEST_FIRST for tenant in self._tenants_as(role))
        return None if EVERY_TENANT in named else named

    def role_for(self, tenant: str) -> Role | None:
        return next((role for role in _HIGHEST_FIRST if {tenant, EVERY_TENANT} & self._tenants_as(role)), None)

    def _tenants_as(self, role: Role) -> set[str]:
        return {tenant for grant in self.grants for tenant in getattr(grant, role)}


class People(Section):
    format_version: FormatVersion = 1
    people: dict[Annotated[str, AfterValidator(_a_name)], Member] = Field(default={})
    groups: dict[str, Grant] = Field(default={})

    @model_validator(mode="after")
    def _each_is_one_person(self) -> Self:
        for name, token in self.tokens.items():
            if not is_usable_token(token):
                raise ValueError(f"the token of {name} must be one line of at least {SHORTEST_TOKEN} characters")
        if len(set(self.tokens.values())) < len(self.tokens):
            raise ValueError("two people have the same token")
        if len(set(map(identifier_key, self.people))) < len(self.people):
            raise ValueError("two names differ only in case or punctuation, and would count as one person")
        return self

    @property
    def tokens(self) -> dict[str, str]:
        return {name: member.token for name, member in self.people.items() if member.token is not None}

    def refuse_unknown_tenants(self, policy: Policy | None) -> None:
        """Where `tenant_unknown` is off, the policy need not list every tenant."""
        if policy is None or not policy.tenants or policy.checks.get("tenant_unknown") == "off":
            return
        for name, grant in (*self.people.items(), *self.groups.items()):
            named = {*grant.viewer, *grant.reviewer, *grant.approver} - {EVERY_TENANT, DEFAULT_TENANT}
            try:
                refuse_unknown(sorted(named), policy.tenants, "tenant")
            except ValueError as error:
                raise CrossfootError(f"the access file gives {name} a role for an {error}") from None

    def person(self, name: str, groups: Iterable[str] = ()) -> Person:
        """A proxy may write an address in any case."""
        own = [member for listed, member in self.people.items() if listed.casefold() == name.casefold()]
        return Person(name, (*own, *(self.groups[group] for group in groups if group in self.groups)))


def load_people(path: Path) -> People:
    try:
        return People.model_validate(read_toml(path, "the access file"))
    except ValidationError as error:
        problems = "\n".join(map(describe_problem, error.errors()))
        raise CrossfootError(f"the access file {path} is not valid:\n{problems}") from None
