"""Settings for keeping audit checkpoints away from the gateway."""

from importlib import metadata
from typing import Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from tallygate.config.fields import LocalPath, Section, Url, mistake
from tallygate.config.providers import Aws, Region
from tallygate.config.webhooks import Webhook
from tallygate.core.errors import how_to_install


class Bucket(Section):
    """An S3 bucket that was made with object lock. It needs the `s3` extra."""

    bucket: str = Field(pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")
    """Its name."""
    region: Region
    """Its region."""
    endpoint: Url | None = None
    """The address of a server other than Amazon's."""
    prefix: str = Field(default="checkpoints", max_length=500, pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$")
    """What the objects' names begin with. Each installation needs its own."""
    lock: Literal["compliance", "governance"] = "compliance"
    """Nobody can lift a `compliance` lock. A `governance` lock yields to a special permission."""
    lock_days: int = Field(default=365, ge=1, le=36_500)
    """How long each object is locked."""
    aws: Aws = Field(default_factory=Aws)
    """The credentials."""

    @model_validator(mode="after")
    def _has_its_extra(self, info: ValidationInfo) -> Self:
        """Only for a file, which has a context."""
        if info.context and not any(metadata.distributions(name="botocore")):
            raise mistake("this needs the 's3' extra, which is not installed", hint=how_to_install("s3"))
        return self


class Checkpoints(Section):
    """Where a signed checkpoint of each audit chain goes, whenever the chain has grown."""

    every: int = Field(default=3600, ge=1, le=7 * 86_400)
    """Seconds between rounds. Events since the last one could be rewritten unseen."""
    folder: LocalPath | None = None
    """A folder, best a mount on which files can be added and not changed."""
    webhook: Webhook | None = None
    """An address that gets each one."""
    s3: Bucket | None = None
    """A bucket."""

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        if not (self.folder or self.webhook or self.s3):
            raise mistake("there is nowhere to send them", hint="give 'folder', 'webhook' or 's3'")
        return self
