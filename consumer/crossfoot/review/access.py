"""Who may use the page, with which role for which tenants, and under which address."""

import getpass
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args
from urllib.parse import urlsplit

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
_LOWEST_FIRST: tuple[Role, ...] = get_args(Role)
_HEADER_NAME = re.compile("[A-Za-z0-9-]+")
_PUBLIC_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?(/[\w.~-]+)*/?", re.ASCII | re.IGNORECASE)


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


class Person(NamedTuple):
    name: str
    roles: dict[str, Role]
    """The highest role for each tenant that a grant names."""

    @property
    def tenants(self) -> frozenset[str] | None:
        """The tenants that they may see. None is all."""
        return None if EVERY_TENANT in self.roles else frozenset(self.roles)

    def role_for(self, tenant: str) -> Role | None:
        held = (self.roles.get(tenant), self.roles.get(EVERY_TENANT))
        return next((role for role in reversed(_LOWEST_FIRST) if role in held), None)


class People(Section):
    """The access file, which gives people and groups their roles. docs/review.md has an example."""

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
        grants = [*own, *(self.groups[group] for group in groups if group in self.groups)]
        return Person(name, {tenant: role for role in _LOWEST_FIRST for one in grants for tenant in getattr(one, role)})


def load_people(path: Path) -> People:
    try:
        return People.model_validate(read_toml(path, "the access file"))
    except ValidationError as error:
        problems = "\n".join(map(describe_problem, error.errors()))
        raise CrossfootError(f"the access file {path} is not valid:\n{problems}") from None


@dataclass(frozen=True)
class Access:
    """With neither a token nor a header, whoever reaches the page is `reviewer`, so it must stay on loopback."""

    reviewer: str | None = None
    token: str | None = field(default=None, repr=False)
    auth_header: str | None = None
    trusted_proxies: tuple[str, ...] = ()
    """The networks from which the header is believed. By default, loopback."""
    public_url: str | None = None
    people: People | None = None
    """Without it, whoever gets in has every tenant."""
    groups_header: str | None = None
    original_origins: tuple[str, ...] = ()
    """From which a reviewer's browser may load the file at a `source_url`."""

    def check(self, host: str) -> None:
        """Refuse settings that would leave the page open, or that cannot work."""
        authenticated = self.token is not None or self.auth_header is not None or self.people is not None
        people = self.people or People()
        faults = {
            "give a token or --auth-header, not both": self.token is not None and self.auth_header is not None,
            f"the token must be one line of at least {SHORTEST_TOKEN} characters": self.token is not None
            and not is_usable_token(self.token),
            "give a shared token or --access, not both": self.token is not None and self.people is not None,
            "behind --auth-header the access file must have no tokens": self.auth_header and people.tokens,
            "the access file gives nobody a token, so it needs --auth-header": self.people is not None
            and not (people.tokens or self.auth_header),
            "--groups-header needs --auth-header, and --access to give the groups their roles": self.groups_header
            is not None
            and not (self.auth_header and people.groups),
            "the groups of the access file need --groups-header": people.groups and not self.groups_header,
            "--groups-header takes a header's name, such as X-Forwarded-Groups": self.groups_header is not None
            and not _HEADER_NAME.fullmatch(self.groups_header),
            "--original-origin takes an origin without a path, such as https://scans.example.com": any(
                not _PUBLIC_URL.fullmatch(each) or urlsplit(each).path.strip("/") for each in self.original_origins
            ),
            "--auth-header takes a header's name, such as X-Forwarded-Email": self.auth_header is not None
            and not _HEADER_NAME.fullmatch(self.auth_header),
            "--trusted-proxy needs --auth-header": self.trusted_proxies and not self.auth_header,
            f"anyone who reaches {host} could book invoices: set --access, --token-file or --auth-header, or stay on "
            "127.0.0.1": not authenticated and not is_loopback(host),
            "--public-url needs --token-file, --access or --auth-header": self.public_url and not authenticated,
            "--public-url takes an address such as https://review.example.com": self.public_url
            and not _PUBLIC_URL.fullmatch(self.public_url),
            "--reviewer is only for a page without authentication": self.reviewer is not None and authenticated,
            f"--reviewer takes a name of 1 to {LONGEST_NAME} characters": self.reviewer is not None
            and not reviewer_name(self.reviewer),
        }
        for fault, present in faults.items():
            if present:
                raise CrossfootError(fault)
        self._proxy_networks()

    def person(self, name: str, role: Role, groups: Iterable[str] = ()) -> Person:
        """Without an access file, they have `role` for every tenant."""
        return self.people.person(name, groups) if self.people else Person(name, {EVERY_TENANT: role})

    @property
    def public_origin(self) -> str | None:
        return origin_of(self.public_url) if self.public_url else None

    @property
    def originals(self) -> list[str]:
        return [origin_of(each) for each in self.original_origins]

    @property
    def signs_in(self) -> bool:
        return self.auth_header is None and (self.token is not None or self.people is not None)

    @property
    def cookie_settings(self) -> dict[str, Any]:
        is_secure = (self.public_origin or "").startswith("https:")
        return {"path": self.path_prefix or "/", "secure": is_secure, "httponly": True, "samesite": "Lax"}

    @property
    def path_prefix(self) -> str:
        return urlsplit(self.public_url or "").path.rstrip("/")

    def serves(self, host_header: str) -> bool:
        """Any other name may be a stranger's, pointed at this machine so that their script can read the page."""
        try:
            name = urlsplit(f"//{host_header}").hostname
        except ValueError:
            return False
        return name is not None and (is_loopback(name) or name == urlsplit(self.public_url or "").hostname)

    def trusts(self, peer: str) -> bool:
        address = ip_address(peer)
        address = (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
        networks = self._proxy_networks()
        return any(address in network for network in networks) if networks else address.is_loopback

    def _proxy_networks(self) -> list[IPv4Network | IPv6Network]:
        entries = (part.strip() for entry in self.trusted_proxies for part in entry.split(","))
        try:
            return [ip_network(entry, strict=False) for entry in entries if entry]
        except ValueError:
            raise CrossfootError("--trusted-proxy takes an address or a network, such as 10.0.0.0/24") from None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def origin_of(address: str) -> str:
    """As a browser writes it. A user's name or a backslash in the host stays, so that it equals no listed origin."""
    url = urlsplit(address.lower())
    return f"{url.scheme}://{url.netloc.removesuffix(':443' if url.scheme == 'https' else ':80')}"
