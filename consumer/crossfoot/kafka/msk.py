"""Signs in to Amazon MSK with IAM, through AWS's own signer. It needs the `msk` extra."""

import logging
import re
import threading
import time
from importlib.util import find_spec
from typing import Any

from crossfoot.errors import CrossfootError

log = logging.getLogger(__name__)

SETTINGS = {"security.protocol": "SASL_SSL", "sasl.mechanism": "OAUTHBEARER"}
_RENEWAL_SECONDS = 60


class MskIam:
    """librdkafka's `oauth_cb`. The credentials are found as by any AWS client."""

    def __init__(self, region: str) -> None:
        if not re.fullmatch("[a-z]+(-[a-z]+)+-[0-9]+", region):
            raise CrossfootError("--msk-iam takes the cluster's region, such as eu-west-1")
        if not find_spec("aws_msk_iam_sasl_signer"):
            raise CrossfootError("--msk-iam needs AWS's signer: install Crossfoot with its `msk` extra")
        self._region, self._closed = region, threading.Event()
        try:
            self._token = self._sign()
        except Exception as error:  # of any of AWS's many sources of credentials
            raise CrossfootError(f"--msk-iam found no usable AWS credentials ({type(error).__name__})") from None
        threading.Thread(target=self._keep_fresh, name="msk-iam", daemon=True).start()

    def __call__(self, config: Any) -> tuple[str, float]:
        """A token, and when it expires in seconds since 1970.

        This runs on a client's own thread, and so must make no object: a garbage collection there can destroy that
        very client, which aborts the process.
        """
        return self._token

    def close(self) -> None:
        self._closed.set()

    def _keep_fresh(self) -> None:
        while not self._closed.wait(min(_RENEWAL_SECONDS, max(1, (self._token[1] - time.time()) / 4))):
            try:
                self._token = self._sign()
            except Exception as error:
                log.warning("cannot renew the token for MSK (%s)", type(error).__name__)

    def _sign(self) -> tuple[str, float]:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider

        token, expires_ms = MSKAuthTokenProvider.generate_auth_token(self._region)
        return token, expires_ms / 1000
