# Every secret here starts with HUSH.
include: [more.yaml]
credential_list:
  - credential_name: sweden
    credential_values: {api_key: HUSH1, api_base: "https://sweden.example", api_version: 2024-10-21}
model_list:
  - model_name: gpt-4o
    litellm_params: {model: azure/prod, litellm_credential_name: sweden, rpm: 300, temperature: 0.2}
    model_info: {access_groups: [large]}
  - model_name: gpt-4o
    litellm_params: {model: gpt-4o, api_key: os.environ/OPENAI_KEY, rpm: 100}
    model_info: {access_groups: [large]}
  - model_name: gpt-4o
    litellm_params: {model: anthropic/claude-sonnet-4-5}
  - model_name: sonnet
    litellm_params:
      model: bedrock/converse/eu.anthropic.claude-sonnet-4-5-20250929-v1:0
      aws_region_name: eu-west-1
      aws_access_key_id: HUSH2
      aws_secret_access_key: HUSH3
      order: 1
  - model_name: sonnet
    litellm_params:
      {model: vertex_ai/claude-sonnet-4-5@20250929, vertex_project: acme, vertex_location: global, order: 2}
  - model_name: gemini/*
    litellm_params: {model: gemini/*}
  - model_name: priced
    litellm_params:
      model: hosted_vllm/qwen
      api_base: http://gpu.example:8000/v1
      extra_headers: {X-Api-Token: HUSH4}
      input_cost_per_token: 2.5e-7
      output_cost_per_token: 0.000001
  - model_name: command
    litellm_params: {model: cohere_chat/command-r, api_key: HUSH5}
router_settings:
  model_group_alias: {best: gpt-4o, flash: {model: gemini/gemini-2.5-flash}}
  fallbacks: [{gpt-4o: [local, sonnet, command]}]
  redis_password: HUSH6
litellm_settings: {max_budget: 900, budget_duration: 30d, request_timeout: 120, brand_new: true}
general_settings: {master_key: HUSH7}
environment_variables: {OPENAI_KEY: HUSH8}
mcp_servers:
  wiki: {url: "https://wiki.example/mcp", auth_type: bearer_token, auth_value: HUSH9, allowed_tools: [read]}
  ci: {transport: stdio, command: npx, args: [-y, ci-server], env: {CI_TOKEN: os.environ/CI_TOKEN}}
  old: {url: "https://old.example/sse", transport: sse}
