"""The store and the secrets of one deployment."""

from sqlalchemy import Connection

from tallygate import audit
from tallygate.config import Deployment
from tallygate.core.callers import GATEWAY, SYSTEM
from tallygate.core.errors import Refusal
from tallygate.identity import Keys
from tallygate.store import Database, Home, Secrets, Transaction, Vault, settings, timekeeping
from tallygate.store.migrate import migrate

DEPLOYMENT = "deployment"


class Installation:
    def __init__(
        self, home: Home | None = None, database_url: str | None = None, *, claim: bool = True
    ) -> None:
        """Makes whatever is missing, and migrates the database.

        Without `claim`, an empty database stays empty, so that a restore or a move can still fill it.
        """
        self.home = home or Home.find()
        self.secrets = Secrets(self.home)
        self.vault = Vault(self.home)
        self.keys = Keys(self.secrets)
        self.notary = audit.Notary(self.home, self.secrets)
        self.database = Database(database_url or self.home.database_url())
        migrate(self.database, self.home)
        if self.database.is_shared:
            with self.database.connect() as connection:
                timekeeping.follow(connection)
        self._pair_secrets_with_database(claim)

    def deployment(self, connection: Connection) -> Deployment:
        """The settings that were last applied. They hold provider keys, so they are kept encrypted."""
        return Deployment.model_validate_json(self.vault.get(connection, SYSTEM, DEPLOYMENT) or "{}")

    def save_deployment(self, tx: Transaction, deployment: Deployment) -> None:
        text = deployment.model_dump_json(include=set(Deployment.model_fields), exclude_defaults=True)
        self.vault.put(tx, DEPLOYMENT, text.encode())
        tx.changed(DEPLOYMENT)

    def _pair_secrets_with_database(self, claim: bool) -> None:
        """With other secrets every key would look wrong, so say what the cause is."""
        with self.database.connect() as connection:
            paired = settings.get(connection, "public_key")
        if paired is None and claim:
            with self.database.transaction(SYSTEM) as tx:
                paired = settings.get(tx.connection, "public_key")
                if paired is None:
                    settings.put(tx, "public_key", paired := self.notary.public_key)
                    audit.open_chain(tx)
                    audit.record(tx, GATEWAY, "gateway.install", detail={"public_key": paired})
        if paired not in (None, self.notary.public_key):
            raise other_secrets(self.secrets)


def other_secrets(secrets: Secrets) -> Refusal:
    return Refusal(
        f"the database was set up with other secrets than those in {secrets.folder}",
        hint="copy the secrets folder from the home that first used this database",
    )
