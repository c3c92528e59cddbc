"""The [dicom] section of the site file: who may send, and what is done with each sender's films."""

import ipaddress
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import DirectoryPath, Field, IPvAnyNetwork, StringConstraints, field_validator
from pydicom import Dataset
from pydicom.datadict import tag_for_keyword

from mammetry.errors import InvalidRequest
from mammetry.films import tags
from mammetry.records import Record
from mammetry_workers.dicom.tls import Tls
from mammetry_workers.service import Service

DEFAULT_AE_TITLE = "MAMMETRY"

AeTitle = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[ -\[\]-~]{1,16}$")]


class Sender(Record):
    ae_title: AeTitle
    address: IPvAnyNetwork
    """One address, or a network such as 10.2.3.0/24."""

    @field_validator("address")
    @classmethod
    def _not_everywhere(cls, network: IPvAnyNetwork) -> IPvAnyNetwork:
        if network.prefixlen == 0:
            raise ValueError("this is every address; name the sender's own address or network")
        return network

    def is_at(self, host: str) -> bool:
        address = ipaddress.ip_address(host)
        return (getattr(address, "ipv4_mapped", None) or address) in self.address


class Rule(Record):
    """If all its conditions hold, a rule decides how a film is scored. They take * and ?, in any case."""

    sender: str = "*"
    """The calling AE title, or the user of a STOW-RS request."""
    called: str = "*"
    tags: dict[str, str] = Field(default_factory=dict)

    phantom: str | None = None
    protocol: str | None = None
    unit: str | None = None
    destinations: list[str] = Field(default_factory=list)

    @field_validator("tags")
    @classmethod
    def _known(cls, patterns: dict[str, str]) -> dict[str, str]:
        if unknown := [keyword for keyword in patterns if tag_for_keyword(keyword) is None]:
            raise ValueError(f"{unknown[0]} is not a DICOM keyword, such as StationName")
        return patterns

    def fits(self, header: Dataset, sender: str, called: str) -> bool:
        pairs = [(sender, self.sender), (called, self.called)]
        pairs += [(tags.text(header, keyword) or "", pattern) for keyword, pattern in self.tags.items()]
        return all(fnmatchcase(text.lower(), pattern.lower().replace("[", "[[]")) for text, pattern in pairs)


class DicomConfig(Record):
    ae_title: AeTitle = DEFAULT_AE_TITLE
    port: int | None = Field(default=None, ge=0, le=65535)
    watch: DirectoryPath | None = None
    senders: list[Sender] = Field(default_factory=list)
    tls: Tls | None = None
    rules: list[Rule] = Field(default_factory=list)

    def rule_for(self, header: Dataset, sender: str, called: str) -> Rule:
        """The first rule that fits. With none, the film is recognised and scored."""
        return next((rule for rule in self.rules if rule.fits(header, sender, called)), Rule())


def dicom_config(service: Service) -> DicomConfig:
    config = service.site.section("dicom", DicomConfig)
    for rule in config.rules:
        if unknown := set(rule.destinations) - set(service.site.destinations):
            raise InvalidRequest(
                "invalid_config", f"A DICOM rule names {min(unknown)}, which is not under [destinations]."
            )
    return config
