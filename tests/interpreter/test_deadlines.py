import asyncio

import pytest

from agentrun_web.interpreter.deadlines import within_deadline
from agentrun_web.language.failures import Failure, effect_failure

LATE = effect_failure("timeout", "").code
REACTIONS = {
    "stops": (asyncio.CancelledError(), LATE),
    "breaks": (OSError(), LATE),
    "explains": (Failure("its_own", ""), "its_own"),
    "answers": (None, "effect_deadline_exceeded"),
}
reactions = pytest.mark.parametrize(("error", "code"), REACTIONS.values(), ids=REACTIONS)


async def until_cancelled(error, then=lambda: None):
    try:
        await asyncio.Future()
    except asyncio.CancelledError:
        then()
        if error:
            raise error from None


@reactions
async def test_how_late_work_takes_its_cancellation_names_the_failure(error, code):
    with pytest.raises(Failure) as failure:
        await within_deadline(0.001, until_cancelled(error))
    assert failure.value.code == code
    assert not asyncio.current_task().cancelling()


@reactions
@pytest.mark.parametrize("is_late_too", [False, True])
async def test_a_cancelled_lane_stops_whatever_the_work_does(error, code, is_late_too):
    work = until_cancelled(error, lambda: is_late_too and lane.cancel())
    lane = asyncio.create_task(within_deadline(0.001 if is_late_too else 60, work))
    if not is_late_too:
        await asyncio.sleep(0)
        lane.cancel()
    await asyncio.wait([lane])
    assert lane.cancelled()


async def test_work_that_ends_in_time_is_not_cancelled_later():
    async def at_once(text):
        return int(text)

    assert await within_deadline(0.001, at_once("7")) == 7
    with pytest.raises(ValueError, match="seven"):
        await within_deadline(0.001, at_once("seven"))
    await asyncio.sleep(0.01)
