"""Sigstore bundles, checked against the operator's trust root with no network. Needs the extra."""

from sigstore.errors import Error
from sigstore.models import Bundle, TrustedRoot
from sigstore.verify import Verifier
from sigstore.verify.policy import AnyOf, Identity

from tallygate.config.supply_chain import Signer
from tallygate.core.errors import Refusal, quoted


def verify_bundle(data: bytes, bundle: str, signers: list[Signer], root: str) -> None:
    try:
        verifier = Verifier(trusted_root=TrustedRoot.from_file(root))
    except (Error, OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else quoted(error, 200)
        raise Refusal(f"'sigstore_root' cannot be read: {cause}") from None
    policy = AnyOf([Identity(identity=signer.identity, issuer=signer.issuer) for signer in signers])
    try:
        verifier.verify_artifact(data, Bundle.from_json(bundle), policy)
    except Exception as error:  # noqa: BLE001 (its certificate parsers raise errors of their own)
        cause = quoted(error, 200)
        if "policies succeeded" in cause:
            cause = "its certificate names another identity or issuer"
        raise Refusal(f"the Sigstore bundle does not hold: {cause}") from None
