"""The program that `warm` forks commands from."""

import gc
import json
import os
import socket
import sys
from contextlib import suppress
from importlib import import_module

#: Leaving one out only costs time.
LIBRARIES = """
    aiohttp alembic.command alembic.config cedarpy cryptography.fernet fastapi jinja2 jsonschema_rs jwt
    msgspec psycopg pydantic.v1 re2 ruamel.yaml sqlalchemy.dialects.postgresql sqlalchemy.dialects.sqlite
    sqlite3 typer uvicorn uvloop
"""


def become_a_command(requests):
    """Returns only in a process that is set up to be one."""
    while files := socket.recv_fds(requests, 1, 4)[1]:
        if not os.fork():
            requests.close()
            return _watched(socket.socket(fileno=files[0]), files[1:])
        for file in files:
            os.close(file)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    os._exit(0)


def _watched(test, streams):
    """Forks again, so that somebody is left to tell the test how the command ended."""
    with test.makefile() as request:
        sys.argv, folder, env = json.loads(request.readline())
    if pid := os.fork():
        for stream in streams:
            os.close(stream)
        with suppress(BrokenPipeError):
            test.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    os.setsid()
    with test:
        test.sendall(b"%d\n" % os.getpid())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # The old objects remember whether the files that they were opened on could seek.
    sys.stdin, sys.stdout, sys.stderr = map(_reopened, (sys.stdin, sys.stdout, sys.stderr))
    os.chdir(folder)
    os.environ.update(env)


def _reopened(old):
    return open(old.fileno(), old.mode, 1 if old.line_buffering else -1, errors=old.errors, closefd=False)


if __name__ == "__main__":
    gc.disable()
    for name in (*LIBRARIES.split(), *sys.argv[2:]):
        import_module(name)
    gc.freeze()
    gc.enable()
    become_a_command(socket.socket(fileno=int(sys.argv[1])))
    import_module("tallygate.cli").main()
