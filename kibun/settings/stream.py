"""Settings for the transports and daemons."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, FilePath, SecretStr

_ADDRESS = r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:\d{1,5})?"
_KafkaName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]


class StreamSettings(BaseModel):
    kafka: str | None = Field(default=None, pattern=rf"^{_ADDRESS}(, ?{_ADDRESS})*$")
    kafka_topic: _KafkaName = "kibun.posts"
    kafka_group: _KafkaName = "kibun"
    kafka_partitions: int = Field(default=8, ge=1)
    kafka_retention_hours: int = Field(default=72, ge=1, le=168)  # A replay must not outlast the tombstones.
    kafka_session_seconds: int = Field(default=20, ge=6, le=300)

    kafka_tls: bool = False
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None

    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(default=None, ge=1, le=65535)
