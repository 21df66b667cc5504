"""A machine with no installation, in remote mode."""

from contextlib import contextmanager

from tests.support.commands import Commands


@contextmanager
def laptop_of(folder, url, key, kind=Commands):
    with kind(folder, env={"TALLYGATE_URL": url, "TALLYGATE_ADMIN_KEY": key}) as laptop:
        yield laptop
    assert not laptop.home.exists()
