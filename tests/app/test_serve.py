from tests.support.gateway import Gateway


def test_serves(tmp_path, new_database):
    with Gateway(tmp_path, {"tenants": {"acme": {}}}, database_url=new_database()) as gateway:
        key = gateway.cli("key", "create", "acme", "--scope", "gateway")
        assert key["key"].startswith("ak_")
        gateway.start(workers=2)
        assert [event["action"] for event in gateway.events("acme")] == ["tenant.create", "key.create"]
