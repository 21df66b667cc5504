"""Packages that are installed often enough to be worth imitating. A place here is no endorsement."""

from tallygate.supply.components import Ecosystem

_REFERENCE_SERVERS = """aws-kb-retrieval brave-search everart everything filesystem gdrive github gitlab
google-maps memory postgres puppeteer redis sequential-thinking slack"""

_NPM = """@modelcontextprotocol/sdk @modelcontextprotocol/inspector @playwright/mcp @upstash/context7-mcp
@notionhq/notion-mcp-server @stripe/mcp @sentry/mcp-server @supabase/mcp-server-supabase @azure/mcp
@cloudflare/mcp-server-cloudflare @browserbasehq/mcp @brave/brave-search-mcp-server @smithery/cli
@executeautomation/playwright-mcp-server @wonderwhy-er/desktop-commander @anthropic-ai/sdk @shopify/dev-mcp
@heroku/mcp-server @netlify/mcp @paypal/mcp @hubspot/mcp-server @apify/actors-mcp-server mcp-remote
chrome-devtools-mcp firecrawl-mcp tavily-mcp exa-mcp-server figma-developer-mcp mongodb-mcp-server
mcp-server-kubernetes supergateway task-master-ai fastmcp playwright puppeteer typescript"""

_PYPI = """mcp-server-fetch mcp-server-git mcp-server-time mcp-server-sqlite mcp-server-sentry
mcp-server-qdrant mcp-server-motherduck mcp-atlassian mcp-clickhouse mcp-obsidian mcp-proxy markitdown-mcp
postgres-mcp blender-mcp arxiv-mcp-server duckduckgo-mcp-server elevenlabs-mcp awslabs-core-mcp-server
awslabs-aws-documentation-mcp-server fastmcp anthropic requests beautifulsoup4 playwright pydantic
python-dotenv openpyxl matplotlib"""

PACKAGES = {
    Ecosystem.NPM: {
        *_NPM.split(),
        *(f"@modelcontextprotocol/server-{n}" for n in _REFERENCE_SERVERS.split()),
    },
    Ecosystem.PYPI: set(_PYPI.split()),
    Ecosystem.IMAGE: set(),
}

_PROVIDER_DOMAINS = """openai.com anthropic.com azure.com amazonaws.com googleapis.com openrouter.ai
deepseek.com groq.com together.xyz together.ai fireworks.ai cohere.com cohere.ai aliyuncs.com
moonshot.cn moonshot.ai perplexity.ai mistral.ai cerebras.ai"""

_MODEL_FAMILIES = """gpt claude sonnet haiku opus gemini gemma llama ollama mistral mixtral ministral
codestral deepseek qwen grok openai anthropic"""

PROVIDER_DOMAINS = frozenset(_PROVIDER_DOMAINS.split())
MODEL_FAMILIES = frozenset(_MODEL_FAMILIES.split())
