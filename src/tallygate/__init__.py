"""A self-hosted security gateway for the AI agents of many teams."""
