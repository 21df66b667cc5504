"""The official client and the official server, with the gateway between them."""

import pytest
from a2a import types
from a2a.utils.errors import TaskNotCancelableError, TaskNotFoundError

from tests.a2a.sdk import saying, sent

pytestmark = pytest.mark.anyio
State = types.TaskState


async def test_send_get_and_list(team):
    acme = team()
    async with acme.ann.official(streaming=False) as client:
        [asked] = await sent(client, "ask")
        assert asked.task.status.state == State.TASK_STATE_INPUT_REQUIRED
        [done] = await sent(client, "echo this one", task_id=asked.task.id, context_id=asked.task.context_id)
        assert (done.task.id, done.task.artifacts[0].parts[0].text) == (asked.task.id, "this one")
        assert await client.get_task(types.GetTaskRequest(id=done.task.id)) == done.task
        assert {said.task_id for said in done.task.history} == {done.task.id}

        [reply] = await sent(client, "say hello", context_id=done.task.context_id)
        assert (reply.message.parts[0].text, reply.message.context_id) == ("hello", done.task.context_id)
        assert len({heard.context_id for heard in acme.agent.heard}) == 1

        [newer] = await sent(client, "echo more")
        first = await client.list_tasks(types.ListTasksRequest(page_size=1))
        assert ([task.id for task in first.tasks], first.total_size) == ([newer.task.id], 2)
        rest = await client.list_tasks(
            types.ListTasksRequest(page_token=first.next_page_token, include_artifacts=True)
        )
        assert ([task.artifacts for task in rest.tasks], rest.next_page_token) == ([done.task.artifacts], "")

        with pytest.raises(TaskNotCancelableError):
            await client.cancel_task(types.CancelTaskRequest(id=done.task.id))
        with pytest.raises(TaskNotFoundError):
            await client.get_task(types.GetTaskRequest(id=acme.agent.heard[0].task_id))


async def test_stream_subscribe_and_cancel(team):
    acme = team()
    async with acme.ann.official() as client:
        events = await sent(client, "echo streamed")
        kinds = [event.WhichOneof("payload") for event in events]
        assert kinds == ["task", "status_update", "artifact_update", "status_update"]
        assert events[2].artifact_update.artifact.parts[0].text == "streamed"
        assert events[3].status_update.task_id == events[0].task.id

        left = client.send_message(saying("wait"))
        waiting = (await anext(left)).task
        await left.aclose()
        following = client.subscribe(types.SubscribeToTaskRequest(id=waiting.id))
        assert (await anext(following)).task.id == waiting.id
        cancelled = await client.cancel_task(types.CancelTaskRequest(id=waiting.id))
        assert cancelled.status.state == State.TASK_STATE_CANCELED
        assert [event async for event in following][
            -1
        ].status_update.status.state == State.TASK_STATE_CANCELED
    assert {event["outcome"] for event in acme.events("tool.call")} == {"ok"}
