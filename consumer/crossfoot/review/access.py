"""Who may use the page, and under which address."""

import re
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

from crossfoot.errors import CrossfootError
from crossfoot.review.people import LONGEST_NAME, SHORTEST_TOKEN, People, is_usable_token, login_name, reviewer_name

_HEADER_NAME = re.compile("[A-Za-z0-9-]+")
_PUBLIC_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?(/[\w.~-]+)*/?", re.ASCII | re.IGNORECASE)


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

    @property
    def sole_reviewer(self) -> str:
        return reviewer_name(self.reviewer or "") or login_name()

    @property
    def public_origin(self) -> str | None:
        return origin_of(self.public_url) if self.public_url else None

    @property
    def originals(self) -> list[str]:
        return [origin_of(each) for each in self.original_origins]

    @property
    def signs_in(self) -> bool:
        return self.auth_header is None and (self.token is not None or self.people is not None)

    def token_of(self, name: str) -> str | None:
        return self.people.tokens.get(name) if self.people else self.token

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
