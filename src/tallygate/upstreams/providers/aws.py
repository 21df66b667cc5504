"""Signs requests to AWS with botocore's SigV4."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from tallygate.config.providers import Aws
from tallygate.upstreams.providers.credential import Credential


class Signer:
    def __init__(self, name: str, settings: Aws, service: str, region: str | None) -> None:
        """`name` is what a failure to sign in calls it."""
        self._settings = settings
        self._service = service
        self._region = region
        self._auth = Credential(name, self._new_auth)

    async def signed(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        query: Mapping[str, str] = {},
    ) -> dict[str, str]:
        """The headers, with the signature's among them. `query` is for a `url` that has none."""
        auth = await self._auth.get()
        from botocore.awsrequest import AWSRequest

        request = AWSRequest(method, url, headers, body, query)
        auth.add_auth(request)
        return {name.lower(): value for name, value in request.headers.items()}

    def _new_auth(self) -> Any:
        from botocore.auth import S3SigV4Auth, SigV4Auth

        kind = S3SigV4Auth if self._service == "s3" else SigV4Auth
        return kind(self._identity.get_frozen_credentials(), self._service, self._region)

    @cached_property
    def _identity(self) -> Any:
        from botocore.credentials import Credentials
        from botocore.exceptions import NoCredentialsError
        from botocore.session import Session

        aws = self._settings
        if aws.access_key_id:
            return Credentials(aws.access_key_id, aws.secret_access_key, aws.session_token or None)
        session = Session(profile=aws.profile)
        session.set_config_variable("region", self._region)
        if found := session.get_credentials():
            return found
        raise NoCredentialsError
