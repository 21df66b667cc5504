from tallygate.core.callers import SYSTEM
from tests.support.gateway import Gateway, bearer

FLOOD = 200


def test_a_flood_of_refusals_is_counted_in_few_events_and_none_is_lost(tmp_path):
    with Gateway(tmp_path) as gateway:
        gateway.start()
        lacks_scope = gateway.key("default", "mcp")
        for number in range(FLOOD):
            assert gateway.http.get("/usage", headers=bearer(f"ak_{number}")).status_code == 401
            assert gateway.http.get("/usage", headers=bearer(lacks_scope)).status_code == 403
        gateway.stop()

        for tenant in (SYSTEM, "default"):
            events = gateway.events(tenant, "auth")
            assert sum(event.get("detail", {}).get("count", 1) for event in events) == FLOOD
            assert len(events) < FLOOD / 2
