"""Claude on Amazon Bedrock: a model at the Mantle endpoint, or an inference profile at the runtime endpoint."""

import os
import re
from typing import TYPE_CHECKING, Any

from pawl.core.errors import PawlError
from pawl.core.extras import require_extra
from pawl.core.settings import Settings
from pawl.models.conversation import Block
from pawl.models.messages import MessagesProvider
from pawl.models.provider import ModelError

if TYPE_CHECKING:
    from anthropic import AnthropicBedrock, AnthropicBedrockMantle, APIStatusError

PROFILE = re.compile(r"[a-z-]+\.anthropic\.|arn:")  # such as global.anthropic.claude-sonnet-5-6; Mantle has none


class BedrockProvider(MessagesProvider):
    login = "your AWS credentials (AWS_PROFILE, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK)"

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._renewed_keys: dict[str, Any] = {}
        # Whoever names only a gateway for Mantle wants no call to go around it.
        only_mantle = os.getenv("ANTHROPIC_BEDROCK_MANTLE_BASE_URL") and not os.getenv("ANTHROPIC_BEDROCK_BASE_URL")
        self._uses_runtime = bool(PROFILE.match(self.name)) and not only_mantle
        self.pings = not self._uses_runtime

    def wire_name(self) -> str:
        return f"anthropic.{self.name}" if self.name.startswith("claude-") else self.name

    def login_errors(self) -> tuple[type[Exception], ...]:
        from botocore.exceptions import BotoCoreError, ClientError

        return (*super().login_errors(), BotoCoreError, ClientError, RuntimeError)

    def check_key(self) -> None:
        require_extra("bedrock", "boto3")
        from boto3 import Session

        try:
            with self.connect() as client:
                found = client.api_key or Session().get_credentials()
        except self.login_errors() as error:
            raise self.login_problem(error) from None
        if not found:
            fix = "Log in with the AWS CLI, or export AWS_BEARER_TOKEN_BEDROCK."
            raise PawlError("No AWS credentials were found.", fix)

    def connect(self, **options: Any) -> "AnthropicBedrock | AnthropicBedrockMantle":
        from anthropic import AnthropicBedrock, AnthropicBedrockMantle
        from boto3 import Session

        if not (region := os.environ.get("AWS_REGION") or Session().region_name):
            raise PawlError("AWS_REGION is not set.", "Export it, such as us-east-1, or give your AWS profile one.")
        client = AnthropicBedrock if self._uses_runtime else AnthropicBedrockMantle
        return client(aws_region=region, **self._renewed_keys, **options)

    def post(self, body: Block, **options: Any) -> Any:
        """The SDK reads ~/.aws/credentials once, so keys that are refused may have been renewed there since."""
        from anthropic import AuthenticationError, PermissionDeniedError
        from boto3 import Session

        try:
            return super().post(body, **options)
        except (AuthenticationError, PermissionDeniedError) as error:
            if not (signature := _signature(error)) or not (found := Session().get_credentials()):
                raise
            key, secret, token = found.get_frozen_credentials()[:3]
            if f"Credential={key}/" in signature:
                raise
        self._renewed_keys = {"aws_access_key": key, "aws_secret_key": secret, "aws_session_token": token}
        self.reconnect()
        return super().post(body, **options)

    def failure(self, error: "APIStatusError", so_far: Block) -> ModelError:
        """Keys that expire in mid-run are waited for, unless they came in variables, which nothing can renew."""
        failure = super().failure(error, so_far)
        is_expired = error.status_code in (401, 403) and "expired" in str(error.body).lower()
        if is_expired and self._has_logged_in and _signature(error) and not os.environ.get("AWS_ACCESS_KEY_ID"):
            return ModelError("retry", "Your AWS credentials have expired. Renew them.")
        if error.status_code == 404 and self.name.startswith("claude-"):
            fix = f"If Mantle lacks it in your region, set `model: global.{self.wire_name()}`, or another profile."
            return ModelError("none", f"{failure}\n{fix}")
        return failure


def _signature(error: "APIStatusError") -> str:
    """Empty for a request that carried a bearer token."""
    header = error.request.headers.get("authorization", "")
    return header if header.startswith("AWS4-") else ""
