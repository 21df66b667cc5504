"""A skill's script as a job for the sandbox."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from tallygate.core.errors import Refusal
from tallygate.sandbox import INPUTS, Job
from tallygate.skills.scripts import interpreter

#: Below `INPUTS`, beside the caller's files.
_FOLDER = "skill"


def job_for(
    files: Mapping[str, bytes],
    script: str,
    args: Sequence[str],
    given: Mapping[str, str],
    program: Sequence[str] = (),
) -> Job:
    """With no permissions. `given` are the caller's files, and `program` replaces the interpreter."""
    # A caller's file among the skill's own could be imported in place of reviewed code.
    if any(PurePosixPath(name).parts[:1] == (_FOLDER,) for name in given):
        raise Refusal(f"the folder {_FOLDER!r} is kept for the skill's own files", code="invalid_arguments")
    own = {f"{_FOLDER}/{path}": content for path, content in files.items()}
    return Job(
        [*(program or interpreter(script)), f"{INPUTS}/{_FOLDER}/{script}", *args],
        inputs=own | {name: text.encode() for name, text in given.items()},
        env={"SKILL_DIR": f"{INPUTS}/{_FOLDER}"},
    )
