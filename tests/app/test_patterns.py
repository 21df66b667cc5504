"""Python before 3.11.5, as in Debian 12, matches `(?:...)*+` wrongly. `(?>(?:...)*)` is the same."""

import importlib
import pkgutil
import re
from re import _parser

import tallygate

ONE_CHARACTER = {"LITERAL", "NOT_LITERAL", "IN", "ANY"}


def patterns():
    for module in pkgutil.walk_packages(tallygate.__path__, "tallygate."):
        if ".migrations" not in module.name:
            for name, value in vars(importlib.import_module(module.name)).items():
                for item in value if isinstance(value, list | tuple) else [value]:
                    if isinstance(pattern := getattr(item, "__self__", item), re.Pattern):
                        yield f"{module.name}.{name}", pattern


def has_possessive_group(node):
    if not isinstance(node, list | tuple | _parser.SubPattern):
        return False
    if len(node) == 2 and node[0] is _parser.POSSESSIVE_REPEAT:
        body = node[1][2]
        return len(body) > 1 or str(body[0][0]) not in ONE_CHARACTER
    return any(map(has_possessive_group, node))


def test_no_pattern_repeats_a_group_possessively():
    assert has_possessive_group(_parser.parse("a(?:b|cd)*+"))
    assert [name for name, p in patterns() if has_possessive_group(_parser.parse(p.pattern, p.flags))] == []
