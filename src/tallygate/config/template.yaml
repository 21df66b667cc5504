# Tallygate's configuration. A running gateway applies it again whenever it changes.
# Check it with `tallygate config check`. ${NAME} is an environment variable; ${NAME:-} may be unset.

currency: USD

providers:
  openai:
    api: openai
    api_key: "${OPENAI_API_KEY:-}"
    base_url: "${OPENAI_BASE_URL:-https://api.openai.com/v1}"
  anthropic:
    api: anthropic
    api_key: "${ANTHROPIC_API_KEY:-}"
    base_url: "${ANTHROPIC_BASE_URL:-https://api.anthropic.com}"
  # local: {api: openai, base_url: "http://127.0.0.1:11434/v1"}

# The model names that clients may send. Prices are bundled for the vendors' own models.
models:
  "claude-*": {provider: anthropic}
  "*": {provider: openai}
  # fast: {provider: openai, model: gpt-5-mini}
  # qwen: {provider: local, model: qwen3, price: {input: 0, output: 0}}

tenants:
  default:
    monthly_budget: 500
    hourly_fraction: 0.05  # at most this share of the budget in any 60 minutes
    # servers:
    #   files: {command: npx, args: [-y, "@modelcontextprotocol/server-filesystem", ./docs]}
