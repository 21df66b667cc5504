"""Gets the local database ready for a command about what the config file declares."""

from tallygate.app.apply import catch_up, catch_up_on_routes, rejected_file
from tallygate.app.installation import Installation
from tallygate.cli.output import note
from tallygate.core.callers import SYSTEM
from tallygate.identity import tenants


def caught_up(tenant: str | None = None) -> Installation:
    """With all that the config file declares. It fails if `tenant` is not there."""
    installation = Installation()
    if tenant in (None, SYSTEM):
        catch_up_on_routes(installation)
    catch_up(installation, with_servers=True)
    if path := rejected_file(installation):
        note(f"warning: {path} was not applied, so its edits do not count here. See: tallygate config check")
    if tenant and tenant != SYSTEM:
        with installation.database.connect() as connection:
            tenants.get(connection, tenant)
    return installation
