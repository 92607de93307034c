"""A broker with SASL over TLS and an authorizer, whose users get the ACLs that docs/deployment.md lists."""

import re
import uuid
from contextlib import contextmanager
from pathlib import Path

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from crossfoot.kafka.cluster import Cluster
from crossfoot.local.broker import HOST, free_port
from tests.support.broker import throwaway_broker
from tests.support.certificates import self_signed
from tests.support.waiting import wait_for

PAGE = Path(__file__).parents[2] / "docs" / "deployment.md"
PASSWORD = "s3cret #= pass"
_LOGIN_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
_UNSIGNED_TOKENS = (
    'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="role";'
)
_RESOURCES = {"topic": "TOPIC", "group": "GROUP", "transactional id": "TRANSACTIONAL_ID"}
_OPERATIONS = {"Read": "READ", "Write": "WRITE", "Describe": "DESCRIBE", "DescribeConfigs": "DESCRIBE_CONFIGS"}


def documented_acls(principal):
    """Each as its resource, its operation, and its name without the prefix."""
    rows = re.findall(rf"^\| {principal} \| (.+) \| (.+) \| (.+) \|$", PAGE.read_text(), re.MULTILINE)
    return {
        (resource, operation, name)
        for resource, operations, names in rows
        for operation in operations.split(", ")
        for name in re.findall(r"`PREFIX\.(.+?)`", names)
    }


class SecuredBroker:
    def __init__(self, address, admin_address, folder, certificate):
        self.address, self.admin_address, self._folder, self.certificate = address, admin_address, folder, certificate
        self._admin = Cluster(admin_address).admin
        (folder / "password").write_text(PASSWORD + "\n")
        settings = f"security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\nssl.ca.location={certificate}\n"
        (folder / "kafka.properties").write_text(settings)

    def user(self, prefix, principal, without=None, also=None):
        """A new user with the ACLs of a principal. Gives the variables that sign it in."""
        name = uuid.uuid4().hex
        acls = documented_acls(principal) | ({also} if also else set())
        assert acls
        assert without is None or without in acls
        bindings = [_binding(name, prefix, *acl) for acl in acls - {without}]
        scram = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        made = self._admin.alter_user_scram_credentials([UserScramCredentialUpsertion(name, scram, PASSWORD.encode())])
        made[name].result()
        for outcome in self._admin.create_acls(bindings).values():
            outcome.result()
        anything = ResourceType.ANY, None, ResourcePatternType.ANY
        theirs = AclBindingFilter(*anything, f"User:{name}", None, AclOperation.ANY, AclPermissionType.ANY)
        wait_for(lambda: len(self._admin.describe_acls(theirs).result()) == len(bindings), "the ACLs")
        return {
            "CROSSFOOT_KAFKA_CONFIG": str(self._folder / "kafka.properties"),
            "CROSSFOOT_KAFKA_SASL_USERNAME": name,
            "CROSSFOOT_KAFKA_SASL_PASSWORD_FILE": str(self._folder / "password"),
        }


def _binding(user, prefix, resource, operation, name):
    return AclBinding(
        _RESOURCES[resource],
        f"{prefix}.{name.removesuffix('*')}",
        "PREFIXED" if name == "*" else "LITERAL",
        f"User:{user}",
        "*",
        _OPERATIONS[operation],
        "ALLOW",
    )


@contextmanager
def secured_broker(folder):
    """Its plain listener stands for the administrator, who may do anything."""
    certificate, key = self_signed(folder, "kafka")
    (folder / "keystore.pem").write_text(key.read_text() + certificate.read_text())
    plain, secure, controller = (free_port() for _ in range(3))
    properties = {
        "listeners": f"CLIENT://{HOST}:{plain},SECURE://{HOST}:{secure},CONTROLLER://{HOST}:{controller}",
        "listener.security.protocol.map": "CLIENT:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "keystore.pem",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.secure.oauthbearer.sasl.jaas.config": _UNSIGNED_TOKENS,
        "listener.name.secure.oauthbearer.connections.max.reauth.ms": 3_600_000,
        "listener.name.secure.scram-sha-512.sasl.jaas.config": _LOGIN_MODULE,
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:role",
    }
    with throwaway_broker(port=plain, controller_port=controller, properties=properties) as broker:
        yield SecuredBroker(f"{HOST}:{secure}", broker.address, folder, certificate)
