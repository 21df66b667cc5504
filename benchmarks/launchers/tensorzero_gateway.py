"""Runs in TensorZero's environment: tensorzero_gateway.py CONFIG READY_PORT"""

import signal
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

from tensorzero.tensorzero import _start_http_gateway


def main(config: str, ready_port: str) -> None:
    gateway = _start_http_gateway(
        config_file=config, clickhouse_url=None, postgres_url=None, valkey_url=None, async_setup=False
    )
    Path("port").write_text(str(urlsplit(gateway.base_url).port))
    # The harness takes an open port as the sign that a program has started.
    with socket.create_server(("127.0.0.1", int(ready_port))):
        signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
