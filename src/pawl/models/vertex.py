"""Claude on Google's Vertex AI."""

import os
from typing import TYPE_CHECKING, Any

from pawl.core.errors import PawlError
from pawl.core.extras import require_extra
from pawl.models.messages import MessagesProvider

if TYPE_CHECKING:
    from anthropic import AnthropicVertex

SCOPE = "https://www.googleapis.com/auth/cloud-platform"


class VertexProvider(MessagesProvider):
    login = "your Google credentials (`gcloud auth application-default login`, or GOOGLE_APPLICATION_CREDENTIALS)"

    def login_errors(self) -> tuple[type[Exception], ...]:
        from google.auth.exceptions import GoogleAuthError

        return (*super().login_errors(), GoogleAuthError, RuntimeError)

    def is_outage(self, error: Exception) -> bool:
        return super().is_outage(error) or getattr(error, "retryable", False)

    def check_key(self) -> None:
        require_extra("vertex", "google", "google.auth", "requests")
        self._account()

    def connect(self, **options: Any) -> "AnthropicVertex":
        from anthropic import AnthropicVertex

        return AnthropicVertex(**self._account(), **options)

    def _account(self) -> dict[str, Any]:
        """The client needs the project before it looks at the credentials, which may be all that names one."""
        import google.auth

        if not (region := os.environ.get("CLOUD_ML_REGION")):
            raise PawlError("CLOUD_ML_REGION is not set.", "Export it, such as global or us-east5.")
        try:
            credentials, own_project = google.auth.default(scopes=[SCOPE])
        except google.auth.exceptions.GoogleAuthError as error:
            raise self.login_problem(error) from None
        if not (project := os.environ.get("ANTHROPIC_VERTEX_PROJECT_ID") or own_project):
            raise PawlError("ANTHROPIC_VERTEX_PROJECT_ID is not set.", "Export the id of your Google Cloud project.")
        return {"region": region, "project_id": project, "credentials": credentials}
