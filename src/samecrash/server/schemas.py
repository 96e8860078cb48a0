"""The API's bodies, where they are not the library's own data."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from samecrash.model import Bucket, Decider, Evidence, Report, Stored
from samecrash.readers import to_record

BucketNumber = Annotated[int, Field(ge=1)]
Name = Annotated[str, Field(min_length=1)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Merge(_Request):
    others: list[BucketNumber] = Field(min_length=1, max_length=1_000)


class Split(_Request):
    reports: list[str] = Field(min_length=1, description="The ids of the reports that leave.")
    alike: bool = Field(False, description="Also move every report with the same fingerprint as one of them.")


class Reject(_Request):
    other: BucketNumber


class Ticket(_Request):
    ticket: Name = Field(description="A key such as SHOP-12, or an address.")


class Resolve(_Request):
    in_release: str | None = Field(None, description="Crashes from earlier releases are then no regression.")


class NewProject(_Request):
    name: Name


@dataclass
class Refusal:
    detail: str


@dataclass
class BucketPage:
    buckets: list[Bucket]
    total: int


@dataclass
class Reason:
    name: str
    value: float
    weight: float


@dataclass
class Similar:
    bucket: Bucket
    report_id: str
    score: float
    evidence: list[Reason]


@dataclass
class StoredReport:
    report: Report
    bucket: int
    decided_by: Decider
    expired: bool


@dataclass
class Deleted:
    reports: int


@dataclass
class ProjectKeys:
    id: int
    name: str
    dsn: str


@dataclass
class Fitted:
    kept: bool
    message: str


def reasons(evidence: tuple[Evidence, ...]) -> list[Reason]:
    return [Reason(*each) for each in evidence]


def stored_record(stored: Stored) -> dict[str, Any]:
    return {
        "report": to_record(stored.report),
        "bucket": stored.bucket,
        "decided_by": stored.decided_by,
        "expired": stored.expired,
    }
