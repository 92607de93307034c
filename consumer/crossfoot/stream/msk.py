"""Signs in to Amazon MSK with IAM, through AWS's own signer. It needs the `msk` extra."""

import re
from importlib.util import find_spec
from typing import Any

from crossfoot.errors import CrossfootError

SETTINGS = {"security.protocol": "SASL_SSL", "sasl.mechanism": "OAUTHBEARER"}


class MskIam:
    """librdkafka's `oauth_cb`. The credentials are found as by any AWS client."""

    def __init__(self, region: str) -> None:
        if not re.fullmatch("[a-z]+(-[a-z]+)+-[0-9]+", region):
            raise CrossfootError("--msk-iam takes the cluster's region, such as eu-west-1")
        if not find_spec("aws_msk_iam_sasl_signer"):
            raise CrossfootError("--msk-iam needs AWS's signer: install Crossfoot with its `msk` extra")
        self._region = region
        try:
            self(None)
        except Exception as error:  # of any of AWS's many sources of credentials
            raise CrossfootError(f"--msk-iam found no usable AWS credentials ({type(error).__name__})") from None

    def __call__(self, config: Any) -> tuple[str, float]:
        """A token, and when it expires in seconds since 1970."""
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider

        token, expires_ms = MSKAuthTokenProvider.generate_auth_token(self._region)
        return token, expires_ms / 1000
