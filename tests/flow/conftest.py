from functools import partial

import pytest

from tests.flow.scene import Scene
from tests.support.gateway import Gateway


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("flow")) as gateway:
        yield partial(Scene, gateway)
