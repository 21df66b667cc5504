# Its variables come from the Secret tallygate-env. Set public_url to the address that people use.
public_url: http://tallygate.tallygate.svc:8700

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
