"""Claude on Amazon Bedrock."""

import os
from typing import TYPE_CHECKING, Any

from pawl.core.errors import PawlError
from pawl.core.extras import require_extra
from pawl.models.messages import MessagesProvider

if TYPE_CHECKING:
    from anthropic import AnthropicBedrockMantle


class BedrockProvider(MessagesProvider):
    login = "your AWS credentials (AWS_PROFILE, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK)"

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

    def connect(self, **options: Any) -> "AnthropicBedrockMantle":
        from anthropic import AnthropicBedrockMantle
        from boto3 import Session

        if not (region := os.environ.get("AWS_REGION") or Session().region_name):
            raise PawlError("AWS_REGION is not set.", "Export it, such as us-east-1, or give your AWS profile one.")
        return AnthropicBedrockMantle(aws_region=region, **options)
