include: [litellm.yaml]
model_list:
  - {model_name: local, litellm_params: {model: ollama_chat/llama3.1}}
