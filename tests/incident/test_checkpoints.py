import json
import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx2
import pytest
from aiohttp import web
from sqlalchemy import delete, update

from tallygate.alerts.webhook import signature
from tallygate.audit.tables import events, heads
from tests.support import needs
from tests.support.commands import Commands
from tests.support.gateway import PLAIN_HTTP, Gateway
from tests.support.loopback import handling
from tests.support.offline import offline
from tests.support.waiting import eventually, free_port

pytestmark = pytest.mark.long

SECRET = "whsec_" + "A" * 44
AWS = {"access_key_id": "test-user", "secret_access_key": "test-password"}


def cut_the_tail(gateway, tenant):
    """As whoever controls both the database and the home could."""
    *_, last, cut = gateway.events(tenant)
    with gateway.installation.database.transaction(tenant) as tx:
        tx.connection.execute(delete(events).filter_by(tenant=tenant, seq=cut["seq"]))
        tx.connection.execute(
            update(heads).filter_by(tenant=tenant).values(seq=last["seq"], hash=bytes.fromhex(last["hash"]))
        )
    shutil.rmtree(gateway.home / "checkpoints")


def test_two_workers_export_each_checkpoint_once(tmp_path, new_database):
    received, status = [], [500]

    async def receive(request):
        body, headers = await request.read(), request.headers
        assert headers["webhook-signature"] == signature(
            SECRET, headers["webhook-id"], headers["webhook-timestamp"], body
        )
        if status == [200]:
            received.append(json.loads(body))
        return web.Response(status=status[0])

    with handling(receive) as url:
        wanted = {"every": 1, "folder": "kept", "webhook": {"webhook": url, "secret": SECRET}}
        config = {"tenants": {"acme": {}}, "checkpoints": wanted}
        with Gateway(tmp_path, config, database_url=new_database()) as gateway:
            gateway.start(workers=2)
            operator = Commands(tmp_path, database_url=gateway.database_url)
            eventually(lambda: "checkpoint.failed" in gateway.log())
            assert operator.doctor()["checkpoint"]["status"] == "fail"
            status[0] = 200
            gateway.key("acme")
            length = len(gateway.events("acme"))
            eventually(lambda: any((one["tenant"], one["seq"]) == ("acme", length) for one in received))
            eventually(lambda: operator.doctor()["checkpoint"]["status"] == "ok")
            gateway.stop()
            assert len({(one["tenant"], one["seq"]) for one in received}) == len(received)
            assert len(list(tmp_path.glob(f"kept/acme/{length:012}-*"))) == 1
            assert operator.cli("audit", "verify", "acme")["chains"][0]["checkpoint"] == length

            cut_the_tail(gateway, "acme")
            assert operator.cli("audit", "verify", "--no-exported")["ok"]
            assert "the chain ends before it" in operator.run("audit", "verify").stdout
            (tmp_path / "kept").rename(tmp_path / "moved")
            assert "none of them is there" in operator.run("audit", "verify").stderr
            assert operator.run("audit", "verify", "--no-exported", "--checkpoint", "moved").returncode == 1
            (tmp_path / "moved/_system/forged.json").write_text(json.dumps(received[0] | {"seq": 99}))
            forged = operator.run("audit", "verify", "_system", "--checkpoint", "moved")
            assert (forged.returncode, "forged.json" in forged.stderr) == (1, True)


def test_a_database_from_before_the_exports_is_held_against_them(tmp_path):
    with Gateway(tmp_path, {"tenants": {"acme": {}}}) as operator:
        operator.start().stop()
        operator.cli("database", "backup", "early.backup")
        operator.write_config({"tenants": {"acme": {}}, "checkpoints": {"folder": "kept"}})
        operator.start().stop()
        operator.cli("key", "create", "acme", "--scope", "gateway")
        operator.cli("audit", "send")
        shutil.rmtree(operator.home / "checkpoints")
        for file in operator.home.glob("tallygate.db*"):
            file.unlink()
        operator.cli("database", "restore", "early.backup")
        assert operator.cli("audit", "verify", "--no-exported")["ok"]
        assert "the chain ends before it" in operator.run("audit", "verify", "acme").stdout
        operator.write_config("checkpoints: [")
        assert "--no-exported" in operator.run("audit", "verify").stderr


@contextmanager
def minio(folder):
    url = f"http://127.0.0.1:{free_port()}"
    env = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": AWS["access_key_id"],
        "MINIO_ROOT_PASSWORD": AWS["secret_access_key"],
        **dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off"),
    }

    def is_ready():
        with suppress(httpx2.HTTPError):
            return httpx2.get(f"{url}/minio/health/cluster", **PLAIN_HTTP).is_success

    command = [
        needs.program("minio"),
        "server",
        "--quiet",
        "--address",
        url.removeprefix("http://"),
        folder / "data",
    ]
    with subprocess.Popen(command, env=env) as server:
        try:
            eventually(is_ready, 40)
            yield url
        finally:
            server.kill()


@pytest.fixture
def _minio_is_installed():
    needs.program("minio")


@pytest.mark.usefixtures("_minio_is_installed")
@offline
def test_a_locked_bucket_keeps_what_an_intruder_deletes_or_overwrites(tmp_path):
    import boto3
    from botocore.exceptions import ClientError

    def config(bucket):
        s3 = {"bucket": bucket, "region": "us-east-1", "endpoint": url, "lock_days": 1, "aws": AWS}
        return {"tenants": {"acme": {}}, "checkpoints": {"every": 1, "s3": s3}}

    with minio(tmp_path) as url, Gateway(tmp_path, config("unlocked")) as gateway:
        keys = {f"aws_{name}": value for name, value in AWS.items()}
        s3 = boto3.client("s3", endpoint_url=url, region_name="us-east-1", **keys)
        s3.create_bucket(Bucket="unlocked")
        s3.create_bucket(Bucket="locked", ObjectLockEnabledForBucket=True)
        operator = Commands(tmp_path)
        gateway.start()
        eventually(lambda: "checkpoint.failed" in gateway.log())
        assert "Lock" in operator.doctor()["checkpoint"]["message"]
        gateway.key("acme")
        gateway.write_config(config("locked"))
        eventually(lambda: operator.doctor()["checkpoint"]["status"] == "ok")
        gateway.stop()
        assert operator.cli("audit", "verify", "acme")["chains"][0]["checkpoint"] == len(
            gateway.events("acme")
        )

        [kept] = s3.list_object_versions(Bucket="locked", Prefix="checkpoints/acme/")["Versions"]
        place = {"Bucket": "locked", "Key": kept["Key"]}
        assert s3.get_object_retention(**place)["Retention"]["Mode"] == "COMPLIANCE"
        with pytest.raises(ClientError, match="WORM"):
            s3.delete_object(**place, VersionId=kept["VersionId"])
        s3.put_object(**place, Body=b"{}")
        s3.delete_object(**place)
        cut_the_tail(gateway, "acme")
        report = json.loads(operator.run("audit", "verify", "--json").stdout)
        assert (report["ok"], report["tenant"], len(report["unsigned"])) == (False, "acme", 1)
        assert "the chain ends before it" in report["problem"]
