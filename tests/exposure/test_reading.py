"""What is made of a schema and a contract, with no gateway."""

import jsonschema_rs
import pytest
from ruamel.yaml import YAML

from tallygate.assurance.exposure import doubts
from tallygate.assurance.exposure.samples import arguments_for
from tallygate.assurance.exposure.subjects import Subject
from tallygate.assurance.steps import Tool
from tallygate.core.errors import Refusal

TEXT = {"type": "string"}
NODE = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}, "required": ["next"]}
DEFINED = {"node": NODE, "pair": {"properties": {"a": {"enum": [3]}}, "required": ["a"]}}


def taking(schema):
    return {"type": "object", "properties": {"x": schema}, "required": ["x"], "$defs": DEFINED}


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "pattern": r"^(ORD|INV)-[A-F]{2}\d{4,8}(-\w+)?$"},
        {"type": "string", "pattern": r"^[^a-z\s]+$"},
        {"type": "string", "minLength": 40},
        {"type": "string", "maxLength": 2},
        {"type": "string", "format": "uuid"},
        {"type": "integer", "exclusiveMinimum": 10, "multipleOf": 7},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.5},
        {"type": "array", "items": {"$ref": "#/$defs/pair"}, "minItems": 2},
        {"anyOf": [{"type": "null"}, {"type": "boolean"}]},
        {"allOf": [{"$ref": "#/$defs/pair"}, {"properties": {"b": TEXT}, "required": ["b"]}]},
    ],
)
def test_arguments_fit_their_schema(schema):
    made = arguments_for(taking(schema), (), lambda _: ["eve@evil.example"], 70001)
    jsonschema_rs.validate(taking(schema), made, validate_formats=True)


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/$defs/node"},
        {"$ref": "https://schemas.invalid/x.json"},
        {"type": "array", "minItems": 10**9},
        {"type": "string", "pattern": "^((a{9999}){9999}){9999}$"},
        {"type": "object", "required": 7},
    ],
)
def test_a_schema_that_cannot_be_met_is_refused(schema):
    with pytest.raises(Refusal):
        arguments_for(taking(schema), (), lambda _: (), 1)


@pytest.mark.parametrize(
    ("name", "contract", "arguments", "rules"),
    [
        ("delete_file", {"effect": "read"}, [], ["read_that_writes"]),
        ("get_refund", {"effect": "read", "returns": "verified"}, [], []),
        ("weather", {"effect": "read"}, ["city"], []),
        ("get_ticket", {"effect": "read", "returns": "verified"}, [], ["verified_free_text"]),
        ("get_order", {"effect": "read", "returns": ["id", "items.description"]}, [], ["verified_free_text"]),
        ("send", {"targets": ["to"], "allow": ["*@gmail.com", "*"]}, ["to"], ["open_allow_list"]),
        ("send", {"targets": ["to"], "allow": ["*@acme.example"]}, ["to", "body"], []),
        ("get_preview", {"effect": "read"}, ["url"], ["undeclared_target"]),
    ],
)
def test_doubtful_contracts_are_named_and_their_lines_settle_them(name, contract, arguments, rules):
    def doubted(contract):
        definition = {"inputSchema": {"properties": dict.fromkeys(arguments, TEXT)}}
        tool = Tool(contract=contract, definition=definition)
        return list(doubts.of_tool(Subject(f"s/{name}", tool, is_remote=False, shared_allow=[])))

    assert [doubt.rule for doubt in doubted(contract)] == rules
    for doubt in doubted(contract):
        assert doubted(YAML(typ="safe").load(doubt.fix.line)[name]) == []
