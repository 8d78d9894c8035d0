"""A server's input schema, in a form that providers accept. One that they refuse would fail every request."""

from typing import Any

Json = dict[str, Any]
_COMBINATIONS = ("allOf", "anyOf", "oneOf")
_NOT_AT_THE_TOP = (*_COMBINATIONS, "not", "enum", "const", "$schema", "$ref")
_MAPS = ("properties", "patternProperties", "$defs", "definitions")
_SCHEMAS = (*_COMBINATIONS, "items", "prefixItems", "additionalProperties")


def acceptable(schema: Json) -> Json:
    """Never narrower than the server's own, which the server still enforces."""
    parts = [part for key in _COMBINATIONS for part in _of(list, schema.get(key))]
    properties: Json = {}
    for part in (schema, *parts):
        for name, child in _of(dict, _followed(part, schema).get("properties")).items():
            known = properties.setdefault(name, child)
            if known != child and name not in _of(dict, schema.get("properties")):
                properties[name] = {"anyOf": [known, child]}
    top = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP}
    if required := _followed(schema, schema).get("required"):
        top["required"] = required
    result: Json = _mended(top | {"type": "object", "properties": properties})
    return result


def _followed(node: Any, whole: Json) -> Json:
    """What a node's local `$ref` leads to, or else the node."""
    found: Json = _of(dict, node)
    if isinstance(reference := found.get("$ref"), str) and reference.startswith("#/"):
        found = whole
        for step in reference[2:].split("/"):
            found = _of(dict, found.get(step))
    return found


def _mended(node: Any) -> Any:
    if isinstance(node, list):
        return [_mended(each) for each in node]
    if not isinstance(node, dict):
        return node
    result = dict(node)
    for key, value in node.items():
        if key in _MAPS and isinstance(value, dict):
            result[key] = {name: _mended(child) for name, child in value.items()}
        elif key in _SCHEMAS:
            result[key] = _mended(value)
    if not isinstance(result.get("required", []), list):  # draft 3 put a boolean here
        del result["required"]
    kind = node.get("type")
    if kind == "array" or "array" in _of(list, kind):
        items = result.get("items", {})
        result["items"] = items if isinstance(items, dict) else {"anyOf": items} if _of(list, items) else {}
    return result


def _of(kind: type, value: Any) -> Any:
    return value if isinstance(value, kind) else kind()
