from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission


def assemble(worker: Worker, admission: Admission, broker: object, model_calls: object) -> None:
    pass
