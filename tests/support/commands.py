"""Runs `tallygate` commands in the test's own process, for tests that make many of them."""

import os
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest

from tallygate.cli import main
from tests.support.gateway import Gateway


class Commands(Gateway):
    """For commands that end by themselves and start no gateway."""

    def run(self, *arguments, env=None, input=""):
        argv = ["tallygate", *map(str, arguments)]
        with (
            chdir(self.folder),
            patch.dict(os.environ, {**self.env, **(env or {})}, clear=True),
            patch.multiple(sys, argv=argv, stdin=StringIO(input), excepthook=sys.excepthook),
            redirect_stdout(StringIO()) as output,
            redirect_stderr(StringIO()) as errors,
            pytest.raises(SystemExit) as ended,
        ):
            main()
        return CompletedProcess(argv, ended.value.code, output.getvalue(), errors.getvalue())
