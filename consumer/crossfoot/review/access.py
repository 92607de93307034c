"""Who may use the page, and under which address."""

import getpass
import re
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from crossfoot.errors import CrossfootError

SHORTEST_TOKEN = 16
LONGEST_NAME = 200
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

    def check(self, host: str) -> None:
        """Refuse settings that would leave the page open, or that cannot work."""
        authenticated = self.token is not None or self.auth_header is not None
        faults = {
            "give a token or --auth-header, not both": self.token is not None and self.auth_header is not None,
            f"the token must be one line of at least {SHORTEST_TOKEN} characters": self.token is not None
            and (len(self.token) < SHORTEST_TOKEN or not self.token.isprintable()),
            "--auth-header takes a header's name, such as X-Forwarded-Email": self.auth_header is not None
            and not re.fullmatch("[A-Za-z0-9-]+", self.auth_header),
            "--trusted-proxy needs --auth-header": self.trusted_proxies and not self.auth_header,
            f"anyone who reaches {host} could book invoices: set --token-file or --auth-header, or stay on "
            "127.0.0.1": not authenticated and not is_loopback(host),
            "--public-url needs --token-file or --auth-header": self.public_url and not authenticated,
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
        with suppress(KeyError, OSError):  # a container's user may have no name
            return reviewer_name(self.reviewer or getpass.getuser()) or "reviewer"
        return "reviewer"

    @property
    def public_origin(self) -> str | None:
        """As a browser writes it."""
        if not self.public_url:
            return None
        url = urlsplit(self.public_url.lower())
        return f"{url.scheme}://{url.netloc.removesuffix(':443' if url.scheme == 'https' else ':80')}"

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


def reviewer_name(text: str) -> str | None:
    """None if it cannot stand in the record as a name."""
    name = " ".join(text.split())
    return name if 0 < len(name) <= LONGEST_NAME and name.isprintable() else None
