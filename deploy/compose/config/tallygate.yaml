# The replicas apply this again whenever it changes. Its variables come from ../gateway.env.
public_url: http://127.0.0.1:8700

providers:
  openai: {api: openai, api_key: "${OPENAI_API_KEY:-}"}
  anthropic: {api: anthropic, api_key: "${ANTHROPIC_API_KEY:-}"}

models:
  "claude-*": {provider: anthropic}
  "*": {provider: openai}

# Outside the sandbox, a stdio server could read the gateway's secrets.
sandbox:
  servers: {require: true}

tenants:
  acme:
    monthly_budget: 500
