"""Describe responses with the same typed dictionaries that build them."""

from typing import Any, NotRequired

from drf_spectacular.utils import OpenApiResponse
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from hark.server.projects.present import ProjectJSON
from hark.server.records.reading.present import RecordJSON

_shapes: dict[str, type] = {}  # those that some view returns


class ProjectList(TypedDict):
    results: list[ProjectJSON]
    next: str | None


class RecordList(TypedDict):
    results: list[RecordJSON]
    next: str | None


class ChangeJSON(TypedDict):
    change: str
    before: RecordJSON | None
    after: RecordJSON


class ChangeList(TypedDict):
    results: list[ChangeJSON]
    next: str | None


class RepositoryJSON(TypedDict):
    name: str
    primary: bool
    remote: str | None
    is_at_path: NotRequired[bool]
    location: str | None
    export: bool
    rule_files: NotRequired[list[str]]
    rule_files_offered: NotRequired[list[str]]
    export_branch: str | None
    deploy_key: str | None
    default_branch: str
    synced_at: str | None
    sync_error: str | None


class RepositoryList(TypedDict):
    results: list[RepositoryJSON]
    next: str | None


class TokenJSON(TypedDict):
    id: str
    name: str
    scopes: list[str]
    project: str | None
    token: str
    expires_at: NotRequired[str]
    service: NotRequired[str]


class FilesJSON(TypedDict):
    files: dict[str, str]
    unknown_stamps: NotRequired[list[str]]  # the hashes of those that are not from this ledger


class ErasedJSON(RecordJSON):
    derived: list[RecordJSON]


class CallerJSON(TypedDict):
    name: str
    client: str
    can_write: bool
    expires_at: NotRequired[str]
    notice: NotRequired[str]  # that it expires soon


def returns(shape: type) -> OpenApiResponse:
    _shapes[shape.__name__] = shape
    return OpenApiResponse({"$ref": f"#/components/schemas/{shape.__name__}"})


def add_response_shapes(result: dict[str, Any], **context: object) -> dict[str, Any]:
    """Add the components that `returns` points to. drf-spectacular calls this as a hook."""
    _, schemas = TypeAdapter.json_schemas(
        [(shape, "serialization", TypeAdapter(shape)) for shape in _shapes.values()],
        ref_template="#/components/schemas/{model}",
    )
    result["components"]["schemas"] |= schemas["$defs"]
    return result
