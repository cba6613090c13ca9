"""GitHub's published description of its REST API, as githubkit generates it, to hold the stand-in to."""

import functools
import json
import re
from datetime import datetime
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from githubkit import GitHub
from githubkit_schemas.v2022_11_28 import models
from pydantic import BaseModel, TypeAdapter

VERSION = "2022-11-28"
BLANKS = {str: "unused", int: 1, float: 1, bool: False, list: [], datetime: "2020-01-01T00:00:00Z"}
adapter = functools.cache(TypeAdapter)


class Describer(GitHub):
    """githubkit checks a call's parameters and body. This returns the call in place of sending it."""

    def request(self, method, url, *, json=None, response_model=None, **_):
        return SimpleNamespace(method=method, path=url, body=json, schema=response_model)


DESCRIBER = Describer()


def reply_schema(operation, method, path, arguments, query, body):
    """Raises unless GitHub has this operation at this path, with these parameters and this body."""
    group, name = operation.split(".")
    function = getattr(getattr(DESCRIBER.rest(VERSION), group), name)
    assert query.keys() <= function.__annotations__.keys(), f"{operation} does not take all of {query}"
    call = function(*arguments, **query, **({} if body is None else {"data": body}))
    assert (call.method, call.path) == (method, path), f"{operation} is {call.method} {call.path}"
    if body is not None:  # githubkit lets unknown fields pass
        (model,) = re.findall(r"(\w+)Type\b", function.__annotations__["data"])
        checked(getattr(models, model), body)
    assert call.body == body, f"the schema reads {body} as {call.body}"
    return call.schema


def checked(schema, given):
    """`given`, with a blank for each required field that it lacks. Raises unless that meets the schema."""
    reply = completed(schema, given)
    adapter(schema).validate_json(json.dumps(reply))
    return reply


def choices(schema):
    if get_origin(schema) is Annotated:
        return choices(get_args(schema)[0])
    if get_origin(schema) in (Union, UnionType):
        return [choice for each in get_args(schema) for choice in choices(each)]
    return [schema]


def is_model(schema):
    return isinstance(schema, type) and issubclass(schema, BaseModel)


def fields(model):
    return {field.alias or name: field for name, field in model.model_fields.items()}


def completed(schema, given):
    if isinstance(given, list):
        (item,) = next(get_args(each) for each in choices(schema) if get_origin(each) is list)
        return [completed(item, each) for each in given]
    if not isinstance(given, dict):
        return given
    known = next((fields(each) for each in choices(schema) if is_model(each) and set(given) <= set(fields(each))), None)
    assert known is not None, f"{schema} lacks one of {list(given)}"
    blanks = {name: blank(field.annotation) for name, field in known.items() if field.is_required()}
    return blanks | {name: completed(known[name].annotation, value) for name, value in given.items()}


@functools.cache
def blank(schema):
    first, *others = choices(schema)
    if NoneType in (first, *others):
        return None
    if get_origin(first) is Literal:
        return get_args(first)[0]
    return completed(first, {}) if is_model(first) else BLANKS[get_origin(first) or first]
