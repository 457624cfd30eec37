"""Settings for alerts and their delivery."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, HttpUrl, SecretStr, ValidationError


def _check_url(url: SecretStr) -> SecretStr:
    try:
        HttpUrl(url.get_secret_value())
    except ValidationError:
        raise ValueError("a webhook is an http:// or https:// URL") from None
    return url


WebhookUrl = Annotated[SecretStr, AfterValidator(_check_url)]


class AlertSettings(BaseModel):
    slack_webhook: WebhookUrl | None = None
    discord_webhook: WebhookUrl | None = None
    webhook: WebhookUrl | None = None
    alert_language: Literal["ja", "en"] = "ja"

    @property
    def webhooks(self) -> dict[str, SecretStr]:
        """The webhooks that are set, by channel."""
        urls = {"slack": self.slack_webhook, "discord": self.discord_webhook, "plain": self.webhook}
        return {channel: url for channel, url in urls.items() if url}
