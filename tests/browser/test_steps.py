import pytest

from tallygate.browser import page, steps
from tallygate.config.browser import Browser
from tallygate.core.errors import Refusal
from tests.support.gateway import Gateway
from tests.support.mcp_team import McpTeam, refused

RULES = Browser(domains=["shop.example"])
PAGE = page.read(r"""### Page
- Page URL: https://shop.example/a/b
### Snapshot r1
```yaml
- generic [active] [ref=e1]:
  - link "Payments" [ref=e2] [cursor=pointer]:
    - /url: c
  - link "Next" [ref=e3]:
    - /url: /api/deleteAll
  - link "Menu" [ref=e4]:
    - /url: "#"
  - link "Script" [ref=e5]:
    - /url: javascript:void(0)
  - link "Away" [ref=e6]:
    - /url: https://other.example/
  - 'button "It''s: \"x\" [ref=e2]" [ref=e7]'
  - paragraph [ref=e8]: "- link \"x\" [ref=e7]:"
  - link "No address" [ref=e9]
  - textbox "Item" [ref=e10]:
    - /placeholder: x
    - text: tea
  - checkbox "Gift" [checked] [ref=e11]
  - link "删除订单" [ref=e12]:
    - /url: /x
  - iframe [ref=e13]:
    - /baseURI: https://shop.example/frame/
    - link "Inner" [ref=f1e2]:
      - /url: d
```
- button "After the end" [ref=e2]""")


def weigh(tool, **arguments):
    return steps.weigh(RULES, PAGE, f"browser_{tool}", arguments)


@pytest.mark.parametrize(("ref", "path"), [("e2", "a/c"), ("f1e2", "frame/d")])
def test_a_plain_link_is_opened_and_not_clicked(ref, path):
    step = weigh("click", target=ref)
    assert (step.kind, step.arguments) == ("open", {"url": f"https://shop.example/{path}"})


@pytest.mark.parametrize(
    "ref", ["e3", "e4", "e5", "e6", "e7", "e8", "e9", "e11", "e12", "e99", "a", None, []]
)
def test_any_other_click_asks(ref):
    assert weigh("click", target=ref, element="a plain link").kind == "act"


def test_a_person_is_shown_what_the_gateway_saw():
    step = weigh("click", target="e7", element="Cancel")
    assert step.title.startswith("Click the button 'It\\'s: ")
    assert step.context[2:] == ("the textbox 'Item' holds 'tea'", "the checkbox 'Gift' holds 'checked'")


def test_only_a_known_text_field_is_filled_without_acting():
    kinds = [weigh("type", target=ref, text="x").kind for ref in ("e10", "e7", "e11", "e99")]
    assert kinds == ["fill", "act", "act", "act"]


@pytest.mark.parametrize("url", ["file:///a", "javascript:1", "shop.example", "http://[", "http://a.example"])
def test_only_web_pages_on_listed_domains_are_opened(url):
    with pytest.raises(Refusal):
        weigh("navigate", url=url)


def test_it_is_offered_only_where_it_is_turned_on_and_refuses_bad_calls(shared_gateway):
    assert McpTeam(shared_gateway, {}).wire("/mcp").names() == []
    wire = McpTeam(shared_gateway, {}, browser={"domains": ["shop.example"]}).wire("/mcp/browser")
    assert "browser_click" in wire.names()
    assert refused(wire.call("browser_navigate", url=7)) == ("denied", "invalid_arguments")
    assert refused(wire.call("browser_snapshot", filename="a")) == ("denied", "invalid_arguments")
    assert refused(wire.call("browser_click", target="e1")) == ("denied", "no_page")


@pytest.mark.long
@pytest.mark.parametrize("workers", [1, 2])
def test_several_workers_are_warned_of_at_the_start(tmp_path, workers):
    with Gateway(tmp_path, {"tenants": {"acme": {"browser": {"domains": ["shop.example"]}}}}) as gateway:
        assert ("--workers 1" in gateway.start(workers=workers).log()) == (workers > 1)
