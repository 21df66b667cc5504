"""The sandbox job of one browser."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from tallygate import sandbox
from tallygate.config.browser import Browser
from tallygate.config.manifests import Filesystem, Permissions
from tallygate.config.sandbox import Sandbox
from tallygate.config.tenants import TenantSettings
from tallygate.core import jsonio
from tallygate.core.errors import NotFound, quoted
from tallygate.sandbox.job import MB
from tallygate.sandbox.plan import PROXY_PORT

_PROFILE = "browser"


async def start(
    settings: Sandbox,
    team: TenantSettings,
    rules: Browser,
    uploads: Path,
    hidden: Sequence[Path],
    witness: sandbox.Witness,
) -> sandbox.Process:
    """Playwright uploads only from its working folder, which is `uploads`."""
    programs = settings.browser
    chromium, profile = _program(programs.chromium), settings.profile(programs.profile)
    own = {
        "network": [],
        "filesystem": Filesystem(),
        "allow_networks": [*profile.allow_networks, *team.allow_networks],
    }
    options = {
        "browser": {
            "browserName": "chromium",
            "isolated": True,
            "launchOptions": {
                "executablePath": str(chromium),
                "headless": True,
                # Its own cannot start inside the gateway's.
                "chromiumSandbox": False,
                "proxy": {"server": f"http://127.0.0.1:{PROXY_PORT}"},
            },
            "contextOptions": {"acceptDownloads": rules.downloads is not None, "serviceWorkers": "block"},
        },
        "webmcp": False,
        "codegen": "none",
        "snapshot": {"mode": "none"},
        "filePaths": "absolute",
        "outputDir": sandbox.WORKSPACE,
        "outputMaxSize": profile.disk_mb * MB // 2,
    }
    job = sandbox.Job(
        [programs.server, f"--config={sandbox.INPUTS}/options.json"],
        inputs={"options.json": jsonio.encode(options)},
        permissions=Permissions(
            filesystem=Filesystem(read=[str(uploads), str(chromium.parent)]), network=rules.domains
        ),
        profile=_PROFILE,
        cwd=str(uploads),
        from_host=True,
        hidden=hidden,
        witness=witness,
    )
    return await sandbox.start(Sandbox(profiles={_PROFILE: profile.model_copy(update=own)}), job)


def _program(name: str) -> Path:
    found = shutil.which(name)
    if found is None:
        raise NotFound(f"there is no program {quoted(name, 200)} to run")
    return Path(found).resolve()
