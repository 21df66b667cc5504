from tallygate import audit
from tallygate.core import clock
from tallygate.core.callers import GATEWAY
from tallygate.incident import history
from tests.support.gateway import Gateway


def test_a_window_has_its_events_even_where_clocks_disagree(tmp_path):
    start = clock.now() + clock.DAY
    times = [start + step - 40 * (step % 7 == 0) for step in range(5000)]
    with Gateway(tmp_path) as gateway:
        tenant = gateway.tenant()
        with gateway.installation.database.transaction(tenant) as tx:
            for tx.now in times:
                audit.record(tx, GATEWAY, "test")
        with gateway.installation.database.connect() as connection:
            found = list(
                history.between(connection, tenant, clock.iso(start + 2500), clock.iso(start + 2600))
            )
    assert [event["time"] for event in found] == [clock.iso(t) for t in times if 2500 <= t - start <= 2600]


def test_no_event_that_names_the_subject_is_passed_over(tmp_path):
    name, places = 'bank/pay_"é"%', [0, 999, 1000, 2500, 4999]
    with Gateway(tmp_path) as gateway:
        tenant = gateway.tenant()
        with gateway.installation.database.transaction(tenant) as tx:
            for n in range(5000):
                audit.record(tx, GATEWAY, "test", resource=name if n in places else "other", detail={"n": n})
        with gateway.installation.database.connect() as connection:
            found = list(history.between(connection, tenant, "", None, history.mentions(name)))
    assert [event["detail"]["n"] for event in found] == places
