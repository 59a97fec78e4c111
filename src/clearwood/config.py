"""Check a configuration against its schema, and turn its sections into command-line options."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from clearwood.errors import InputError, suggest


def checked(config: Mapping[str, Any], schema: Path) -> dict[str, Any]:
    """Return the configuration with dates as text, or say in one sentence what is wrong with it."""
    plain = json.loads(json.dumps(config, default=str))
    validator = jsonschema.Draft202012Validator(
        yaml.safe_load(schema.read_bytes()), format_checker=jsonschema.FormatChecker()
    )
    # An unknown key comes first: it is often why a required one is missing.
    if error := min(
        validator.iter_errors(plain), key=lambda found: found.validator != "additionalProperties", default=None
    ):
        raise InputError(
            f"In the config, at {error.json_path.removeprefix('$').strip('.') or 'the top'}: {_explain(error)}"
        )
    for study in ("cnn", "spatial"):
        for name, count in Counter(entry["name"].casefold() for entry in plain[study]["datasets"]).items():
            if count > 1:
                raise InputError(f"In the config, at {study}.datasets: {count} are named {name!r}. Rename all but one.")
    return plain


def options(settings: Mapping[str, Any]) -> list[str]:
    """Spell settings as a stage's options. A list repeats its option, and None leaves the default."""
    words = []
    for key, value in settings.items():
        for one in [] if value is None else value if isinstance(value, list) else [value]:
            words.append(
                f"--{key.replace('_', '-')}={json.dumps(one, sort_keys=True) if isinstance(one, dict | bool) else one}"
            )
    return words


def _explain(error: Any) -> str:
    if error.validator == "additionalProperties":
        key = min(error.instance.keys() - error.schema["properties"].keys())
        return f"{key!r} is not a setting. {suggest(key, error.schema['properties'])}"
    if "description" in error.schema and error.path:
        return f"{error.instance!r} is not allowed. {error.schema['description']}."
    if error.validator == "type" and error.validator_value == "string":
        return f"{error.message}. Put it in quotes."
    if error.validator == "type" and error.validator_value == "array":
        return f"{error.instance!r} is not a list. Write it in brackets, as [a, b]."
    if error.validator == "type" and isinstance(error.instance, str):
        return f"{error.message}. Write it without quotes, and a number in full with a point, as 0.001."
    return f"{error.message}."
