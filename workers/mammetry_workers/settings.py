"""What the environment says about this deployment. docs/settings.md describes each setting."""

from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from mammetry.cores import usable_cores
from mammetry.errors import InvalidRequest

_SCHEMES = {
    "database_url": ("postgresql", "postgres", "postgresql+pg8000", "sqlite"),
    "broker_url": ("redis", "rediss"),
    "s3_endpoint": ("http", "https"),
    "public_url": ("http", "https"),
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="MAMMETRY_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data: Path = Field(default_factory=lambda: user_data_path("mammetry", appauthor=False))
    config: Path | None = None
    token: SecretStr | None = None

    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    s3_endpoint: str | None = None
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None
    s3_bucket: str = Field(default="mammetry", pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")
    s3_region: str = "us-east-1"

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    public_url: str | None = None
    trusted_proxy: str | None = None
    http_threads: int = Field(default=32, ge=2)
    max_upload_mb: int = Field(default=2048, gt=0)
    max_wait_seconds: float = Field(default=60, ge=0)

    scoring_slots: int = Field(default_factory=lambda: min(usable_cores(), 4), ge=0)
    matching_slots: int = Field(default=1, ge=0)
    warm_up: bool = True
    lease_seconds: float = Field(default=20, ge=1)
    drain_seconds: float = Field(default=25, ge=0)
    scoring_limit_seconds: float = Field(default=300, gt=0)
    matching_limit_seconds: float = Field(default=1800, gt=0)
    part_megapixels: float = Field(default=3.0, gt=0)
    alive_file: Path | None = None

    retention_days: float | None = Field(default=None, gt=0, le=36500)
    rejected_retention_days: float | None = Field(default=None, gt=0, le=36500)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """The environment's settings, under those ``overrides`` that are not None."""
        try:
            return cls(**{name: value for name, value in overrides.items() if value is not None})
        except ValidationError as error:
            faults = [
                "".join(f"MAMMETRY_{str(name).upper()}: " for name in fault["loc"][:1])
                + fault["msg"].removeprefix("Value error, ")
                for fault in error.errors()
            ]
            raise InvalidRequest("invalid_setting", ". ".join(faults) + ".") from None

    @property
    def embedded(self) -> bool:
        return self.broker_url is None

    @property
    def max_upload_bytes(self) -> int:
        return self.max_upload_mb * 2**20

    @property
    def spool(self) -> Path:
        """A folder for incoming files."""
        return self.data / "spool"

    @property
    def sweep_seconds(self) -> float:
        return min(2.0, self.lease_seconds / 4)

    @field_validator("data")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("log_level", mode="before")
    @classmethod
    def _any_case(cls, level: str) -> str:
        return level.lower()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for name, schemes in _SCHEMES.items():
            if (url := getattr(self, name)) and urlsplit(url).scheme not in schemes:
                raise ValueError(
                    f"MAMMETRY_{name.upper()} must start with {schemes[0]}:// or {schemes[-1]}://"
                )
        if self.s3_endpoint and urlsplit(self.s3_endpoint).path.strip("/"):
            raise ValueError("MAMMETRY_S3_ENDPOINT takes no path. Name the bucket in MAMMETRY_S3_BUCKET")
        if self.s3_endpoint and not (self.s3_access_key and self.s3_secret_key):
            raise ValueError("MAMMETRY_S3_ENDPOINT needs MAMMETRY_S3_ACCESS_KEY and MAMMETRY_S3_SECRET_KEY")
        return self
