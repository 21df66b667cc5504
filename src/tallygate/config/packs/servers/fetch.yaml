# mcp-server-fetch 2026.10
note: >-
  A URL can carry data out, so each must be vouched for. The server can reach whatever its host can,
  private addresses too.
tools:
  fetch: {needs: url, knows: max_length start_index raw, contract: {effect: read, targets: {url: url}}}
