"""A Sigstore of the test's own: a certificate authority, a certificate log and a signature log."""

import base64
import json
import struct
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import rfc8785
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

ISSUER_OID = x509.ObjectIdentifier("1.3.6.1.4.1.57264.1.1")
TIMESTAMPS_OID = x509.ObjectIdentifier("1.3.6.1.4.1.11129.2.4.2")
NAME = x509.Name.from_rfc4514_string("CN=test authority")
SINCE = {"start": "2020-01-01T00:00:00Z"}


def b64(data):
    return base64.b64encode(data).decode()


def sized(data):
    return struct.pack("!H", len(data)) + data


class Key:
    def __init__(self):
        self.private = ec.generate_private_key(ec.SECP256R1())
        self.public = self.private.public_key()
        self.der = self.public.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        self.id = sha256(self.der).digest()

    def sign(self, data):
        return self.private.sign(data, ec.ECDSA(hashes.SHA256()))

    def as_log(self):
        key = {"rawBytes": b64(self.der), "keyDetails": "PKIX_ECDSA_P256_SHA_256", "validFor": SINCE}
        log = {"baseUrl": "https://log.test", "hashAlgorithm": "SHA2_256"}
        return log | {"publicKey": key, "logId": {"keyId": b64(self.id)}}


class Authority:
    def __init__(self):
        self.key, self.certificate_log, self.signature_log = Key(), Key(), Key()
        self.now = datetime.now(UTC).replace(microsecond=0)

    def trust_root(self):
        draft = self._draft(NAME, self.key, is_authority=True)
        root = draft.add_extension(x509.BasicConstraints(True, None), True).sign(
            self.key.private, hashes.SHA256()
        )
        authority = {
            "subject": {"organization": "test", "commonName": "test"},
            "uri": "https://authority.test",
            "certChain": {"certificates": [{"rawBytes": b64(root.public_bytes(Encoding.DER))}]},
            "validFor": SINCE,
        }
        return json.dumps(
            {
                "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
                "tlogs": [self.signature_log.as_log()],
                "ctlogs": [self.certificate_log.as_log()],
                "certificateAuthorities": [authority],
                "timestampAuthorities": [],
            }
        )

    def bundle(self, data, identity, issuer):
        key = Key()
        certificate, signature = self._certify(key, identity, issuer), b64(key.sign(data))
        spec = {
            "data": {"hash": {"algorithm": "sha256", "value": sha256(data).hexdigest()}},
            "signature": {
                "content": signature,
                "publicKey": {"content": b64(certificate.public_bytes(Encoding.PEM))},
            },
        }
        entry = self._log(rfc8785.dumps({"apiVersion": "0.0.1", "kind": "hashedrekord", "spec": spec}))
        return json.dumps(
            {
                "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
                "verificationMaterial": {
                    "certificate": {"rawBytes": b64(certificate.public_bytes(Encoding.DER))},
                    "tlogEntries": [entry],
                },
                "messageSignature": {
                    "messageDigest": {"algorithm": "SHA2_256", "digest": b64(sha256(data).digest())},
                    "signature": signature,
                },
            }
        )

    def _draft(self, subject, key, *, is_authority):
        usage = x509.KeyUsage(not is_authority, False, False, False, False, is_authority, False, False, False)
        span = self.now - timedelta(minutes=5), self.now + timedelta(minutes=5)
        return (
            x509.CertificateBuilder(NAME, subject, key.public, x509.random_serial_number(), *span)
            .add_extension(usage, True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public), False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public), False)
        )

    def _certify(self, key, identity, issuer):
        """With the signed timestamp of RFC 6962 inside."""
        draft = (
            self._draft(x509.Name([]), key, is_authority=False)
            .add_extension(x509.SubjectAlternativeName([x509.RFC822Name(identity)]), True)
            .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.CODE_SIGNING]), False)
            .add_extension(x509.UnrecognizedExtension(ISSUER_OID, issuer.encode()), False)
        )
        body = draft.sign(self.key.private, hashes.SHA256()).tbs_certificate_bytes
        time = struct.pack("!Q", int(self.now.timestamp()) * 1000)
        signature = self.certificate_log.sign(
            b"\0\0" + time + b"\0\1" + self.key.id + b"\0" + sized(body) + b"\0\0"
        )
        stamps = sized(sized(b"\0" + self.certificate_log.id + time + b"\0\0\4\3" + sized(signature)))
        extension = x509.UnrecognizedExtension(TIMESTAMPS_OID, bytes([4, len(stamps)]) + stamps)
        return draft.add_extension(extension, False).sign(self.key.private, hashes.SHA256())

    def _log(self, body):
        log, time, root = self.signature_log, int(self.now.timestamp()), b64(sha256(b"\0" + body).digest())
        note = f"log.test\n1\n{root}\n"
        checkpoint = f"{note}\n— log.test {b64(log.id[:4] + log.sign(note.encode()))}\n"
        promise = {"body": b64(body), "integratedTime": time, "logID": log.id.hex(), "logIndex": 0}
        proof = {"logIndex": "0", "rootHash": root, "treeSize": "1", "hashes": []}
        return {
            "logIndex": "0",
            "logId": {"keyId": b64(log.id)},
            "kindVersion": {"kind": "hashedrekord", "version": "0.0.1"},
            "integratedTime": str(time),
            "inclusionPromise": {"signedEntryTimestamp": b64(log.sign(rfc8785.dumps(promise)))},
            "inclusionProof": proof | {"checkpoint": {"envelope": checkpoint}},
            "canonicalizedBody": b64(body),
        }
