from tallygate.core.ids import new_id
from tallygate.operations import Operation, State, records
from tests.isolation.gate import Case


def a_lost_write(owner):
    with owner.gateway.installation.database.transaction(owner.name) as tx:
        who, state = ("someone", "key_other", None), (State.NEEDS_PERSON.value, tx.now, None, None, 0)
        operation = Operation(new_id("op"), owner.name, "bank/refund", *who, "digest", *state, "pl_gone")
        records.begin(tx, operation, [])
    return operation.id


CASES = [
    Case("GET /operations", "approve", a_lost_write),
    Case("POST /operations/{operation_id}/resolve", "approve", a_lost_write, {"json": {"happened": True}}),
]
