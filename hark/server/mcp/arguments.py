"""Read tool arguments as models really send them, and describe them in few characters."""

import dataclasses
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from types import UnionType
from typing import Annotated, Any, Literal, Self, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    model_validator,
)

from hark.common import limits
from hark.common.checks.definition import Check, validated
from hark.common.checks.rules_file import parse_json
from hark.common.errors import Invalid
from hark.common.text.plain import excerpt, items
from hark.server.records.field_types import Field as ContentField
from hark.server.records.fields import FIELDS, LASTING, Content

Moment = Annotated[
    datetime,
    AfterValidator(lambda moment: moment.replace(tzinfo=moment.tzinfo or UTC)),
    Field(ge=limits.EARLIEST, le=limits.LATEST),
]

# Lists of short items, which a model may send with commas between them
_WORD_LISTS = {"paths", "conflicts_with", "except_paths"} | {
    name for name, field in FIELDS.items() if field.is_list and field.limit <= limits.PATH
}
_COMMA = re.compile(r",(?![^{}]{0,200}\})")  # but not one in a glob's {a,b}
_KEPT_IN_SCHEMA = {"type", "enum", "description", "items"}


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _take_what_was_meant(cls, sent: dict[str, Any]) -> dict[str, Any]:
        meant = {name: value for name, value in sent.items() if value is not None}
        if "project" in meant:
            meant.setdefault("venture", meant["project"])
        for name, field in cls.model_fields.items():
            if name not in meant:
                continue
            value = meant[name] = _coerce(name, meant[name], field.annotation)
            if isinstance(value, str):
                limits.check_text(name, value, limits.TITLE if name == "title" else limits.TEXT)
                is_a_choice = name in FIELDS and FIELDS[name].choices
                if not value and not field.is_required() and (is_a_choice or name not in LASTING):
                    del meant[name]
            elif isinstance(value, list):
                limits.check_list(name, [str(item) for item in value])
        return meant

    @classmethod
    def parse(cls, sent: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(sent)
        except ValidationError as error:
            problems = [
                f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
                for problem in error.errors()[:5]
            ]
            required = [name for name, field in cls.model_fields.items() if field.is_required()]
            hint = f" Required: {', '.join(required)}." if required else ""
            raise Invalid(f"Check the arguments. {'; '.join(problems)}.{hint}") from None

    @classmethod
    def unknown(cls, sent: dict[str, Any]) -> list[str]:
        known = {*cls.model_fields, *(["project"] if "venture" in cls.model_fields else [])}
        names = (name.encode(errors="replace").decode() for name in sent if name not in known)
        return [excerpt(name, 40) for name in names]

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        """Return a flat schema with no titles, defaults or nulls: every conversation loads it."""
        schema = cls.model_json_schema()
        properties = {}
        for name, field in schema.get("properties", {}).items():
            field |= field.get("anyOf", [{}])[0]
            properties[name] = {key: field[key] for key in field if key in _KEPT_IN_SCHEMA}
        required = {"required": schema["required"]} if "required" in schema else {}
        return {"type": "object", "properties": properties, **required}


class OnProject(Arguments):
    venture: str  # described once, by get_agent_brief: every conversation loads these schemas
    session_id: str = ""


class InRepository(OnProject):
    repo: str = ""


class Write(OnProject):
    idempotency_key: str = ""

    def content(self) -> Content:
        return Content(**self.model_dump(include=set(FIELDS), exclude_none=True))


W = TypeVar("W", bound=Write)


def with_fields(
    fields: Iterable[ContentField], options: Iterable[dataclasses.Field[Any]] = ()
) -> Callable[[type[W]], type[W]]:
    """Give a class of arguments one for each of these fields of a record and options of a write."""
    added: dict[str, Any] = {field.name: _argument(field) for field in fields}
    for option in options:
        added[option.name] = option.type, Field(None, description=option.metadata["help"])
    return lambda arguments: create_model(arguments.__name__, __base__=arguments, **added)


def _argument(field: ContentField) -> tuple[Any, Any]:
    description = field.agent_help or None
    if field.choices:
        return Literal[field.choices] | None, Field(None, description=description)
    return field.type, Field(getattr(Content(), field.name), description=description)


def _coerce(name: str, value: Any, annotation: Any) -> Any:
    if get_origin(annotation) is UnionType or type(None) in get_args(annotation):
        annotation = get_args(annotation)[0]
    if annotation == list[Check]:
        return _as_checks(value)
    if get_origin(annotation) is list and isinstance(value, str):
        return _as_list(value, by_comma=name in _WORD_LISTS)
    if annotation is str and isinstance(value, list):
        if all(isinstance(item, str) for item in value):
            limits.check_list(name, value)
            return "\n".join(value)
    elif get_origin(annotation) is Literal and isinstance(value, str):
        return re.sub("^in[ -]", "in_", value.strip().lower())
    return value


def _as_checks(value: Any) -> Any:
    """One check may come without its list, and either as JSON text."""
    try:
        value = parse_json(value.strip() or "[]") if isinstance(value, str) else value
        checks = [value] if isinstance(value, dict) else value
        return validated(
            [parse_json(check) if isinstance(check, str) else check for check in checks]
            if isinstance(checks, list)
            else checks
        )
    except Invalid as fault:
        raise fault if fault.field else Invalid(f"checks: {fault}") from None


def _as_list(text: str, *, by_comma: bool) -> Any:
    if not text.strip():
        return text.strip()
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(text), list):
            return parsed
    if "PRIVATE KEY" in text:  # line by line, the scrubber would not know it
        return [text]
    return items(_COMMA.sub("\n", text) if by_comma else text)
