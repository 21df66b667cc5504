"""Browser use: Playwright's MCP server and Chromium, in the sandbox.

A *window* is one run's browser. A *page* is what the gateway last saw in it. A *step* is a call weighed
against that page: what Playwright will be asked to do, and whether a person must agree first. Agents get the
gateway's own tool definitions, so nothing that Playwright or a page offers reaches them as a tool.
"""

SERVER = "browser"
