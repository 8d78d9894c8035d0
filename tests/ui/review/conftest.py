import pytest

from ui.review.host import Host


@pytest.fixture
async def app():
    async with Host().opened() as host:
        yield host
