"""What the routes are handed."""

from typing import Annotated

from fastapi import Depends, Header, Request

from pressrun.client.direct_press import DirectPress


async def _press(request: Request) -> DirectPress:
    """A tenant's request gets one that reaches nothing of another's, so no route has to check."""
    return DirectPress(request.app.state.services, request.state.tenant)


ThePress = Annotated[DirectPress, Depends(_press)]
IdempotencyKey = Annotated[str | None, Header(alias="Idempotency-Key")]
LastEventId = Annotated[str | None, Header(alias="Last-Event-ID")]
