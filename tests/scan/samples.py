"""Made-up secrets, put together here so that no scanner of repositories takes them for real."""

_RANDOM = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9b"

GITHUB_TOKEN = "ghp_" + _RANDOM[:36]
SECRETS = [
    ("github_token", GITHUB_TOKEN),
    ("aws_key", "AKIA" + _RANDOM[:16].upper()),
    ("api_key", "sk-" + _RANDOM[:24]),
    ("api_key", "sk-ant-api03-" + _RANDOM[:10] + "_-" + _RANDOM[:12]),
    ("slack_token", "xoxb-" + "1234567890-" + _RANDOM[:20]),
    ("jwt", f"eyJ{_RANDOM[:17]}.eyJ{_RANDOM[:12]}.{_RANDOM[:20]}"),
    ("tallygate_key", "ak_" + "0123456789abcdef" * 3),
    ("private_key", f"BEGIN EC PRIVATE KEY-----\n{_RANDOM}\n{_RANDOM[:6]}==\n-----END EC PRIVATE KEY"),
]
