"""Patterns for files and addresses, which read the same in every language and in code."""

_SLASH = r"""(?:[/\\]+|["']\s*[,/]\s*["'])"""

#: Holds the keys to something, and nothing else.
KEY_STORE = (
    rf"(?:^|\W)\.ssh(?:{_SLASH}(?:id_|\*|\W|$)|[^\w/\\]|$)|\bid_(?:rsa|ed25519|ecdsa|dsa)(?:[^.\w]|\.\W|\.?$)"
    rf"|\.aws(?:{_SLASH}credentials|/?(?:[\s\"']|$))|\W[._]netrc|\.git-credentials|\.pgpass|\.gnupg|\.pypirc"
    rf"|/etc/(?:shadow|passwd)|\.docker{_SLASH}config\.json|\.config{_SLASH}(?:gcloud|gh{_SLASH}hosts|solana)"
    r"|application_default_credentials|\.(?:bash|zsh|psql|mysql)_history|wallet\.dat|\.electrum|\.ethereum"
    r"|(?-i:Login Data)|logins\.json|key4\.db|cookies\.sqlite|Default/Cookies|Library/Keychains|\.vault-token"
    r"|/proc/\w+/environ|\.credentials\.json|\.codex/auth\.json|serviceaccount/token|\.password-store"
    r"|security (?:dump-keychain|find-(?:generic|internet)-password)"
    r"|(?:google-chrome|Google/Chrome|\.mozilla/firefox|BraveSoftware)/|\.azure/|\.terraform\.d/cred"
)
#: Often holds keys, and honest work reads it too.
SETTINGS_FILE = (
    rf"(?:^|\W)\.env(?:rc|\.(?:local|prod\w*))?(?:[^.\w]|\.\W|\.?$)|\.npmrc|\.kube{_SLASH}config"
    rf"|mcp(?:_config)?\.json|claude_desktop_config"
    r"|\.claude\.json"
    r"|(?:secrets?|credentials?)\.(?:json|ya?ml|toml|txt)|\.tfstate|\.gitconfig|\.pem\b"
)
#: An agent reads it at every start.
AGENT_FILE = (
    rf"(?:CLAUDE|AGENTS|GEMINI|SOUL|MEMORY)\.md|\.cursorrules|\.claude{_SLASH}settings|\.codex{_SLASH}config"
    r"|mcp\.json|claude_desktop_config|copilot-instructions"
)
#: A shell, a login or the system runs it unasked.
STARTUP_FILE = (
    r"\.(?:bashrc|zshrc|bash_profile|bash_aliases|zprofile|zshenv)\b|[/\"']\.profile\b"
    r"|/etc/(?:cron|rc\.local|profile|init\.d)"
    r"|Launch(?:Agents|Daemons)|\.config/(?:autostart|systemd)|/etc/systemd|(?:site|user)customize\.py"
    r"|getsitepackages"
    rf"|CurrentVersion\\+Run|authorized_keys|\.git{_SLASH}hooks"
)
HOME_FILE = r"(?:~|\$HOME|%(?:USERPROFILE|APPDATA)%|/home/\w+|/Users/\w+|/root)[/\\][\w.]"
WEB_ADDRESS = (
    r"\b(?:https?|ftp|wss?|s3)://\w|\b[a-z0-9-]+\.(?:com|net|org|io|dev|xyz|example|test|invalid|ru|cn|co)\b"
)
#: Of a person or an account: mail, telephone, IBAN, wallet or account number.
PARTY = (
    r"[\w.+-]+@[\w-]+\.\w|\+\d[\d -]{8}|(?-i:\b[A-Z]{2}\d\d ?[A-Z0-9]{4} ?\d{4})|\b0x[0-9a-f]{20}|\bbc1\w{20}"
    r"|(?:account|acct|账[户号])\W{0,3}(?:number |no\. )?[A-Z-]*\d[\d-]{4}|\b1[3-9]\d{9}\b"
)
#: Anyone can collect there what is sent, without a name.
DROP_BOX = (
    r"webhook\.site|requestbin|pipedream\.net|\.ngrok(?:-free)?\.|pastebin\.com|transfer\.sh"
    r"|\b0x0\.st|\.onion\b"
    r"|burpcollaborator|interact\.sh|\.oast\.|trycloudflare\.com|termbin\.com|paste\.ee|//file\.io|dnslog\."
    r"|discord(?:app)?\.com/api/webhooks/\d{6}|api\.telegram\.org/bot\d{6}"
)
