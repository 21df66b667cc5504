from tallygate import audit


def test_an_export_in_pages_verifies_against_a_checkpoint(gateway, tenant, admin):
    for _ in range(3):
        gateway.key(tenant)
    checkpoint = admin.send("POST", "/audit/checkpoints").content
    gateway.key(tenant)

    lines, after = [], 0
    while after is not None:
        page = admin.send("GET", "/audit/export", params={"after": after, "limit": 2})
        lines += page.content.splitlines()
        after = page.headers.get("x-tallygate-next")

    anchor = audit.Checkpoint.parse(checkpoint).anchor(admin.ok("GET", "/audit/public-key")["public_key"])
    verdict = audit.verify_export(lines, [anchor])
    assert (verdict.ok, verdict.events, verdict.checkpoint) == (True, 7, 5)
    assert len(gateway.events(tenant, "audit.export")) == 1


def test_the_store_is_verified_against_a_genuine_checkpoint_of_its_own(admin, operator):
    assert admin.ok("POST", "/audit/verify")["checkpoint"] is None
    checkpoint = admin.ok("POST", "/audit/checkpoints")

    assert admin.ok("POST", "/audit/verify", checkpoint)["checkpoint"] == checkpoint["seq"]
    assert admin.refused("POST", "/audit/verify", checkpoint | {"seq": 1}) == (400, "bad_signature")
    assert operator.refused("POST", "/audit/verify", checkpoint) == (400, "invalid_request")
