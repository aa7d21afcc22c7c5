"""What the routes are handed."""

from typing import Annotated

from fastapi import Depends, Header, Request

from pressrun.client.direct_press import DirectPress


async def _press(request: Request) -> DirectPress:
    press: DirectPress = request.app.state.press
    return press


ThePress = Annotated[DirectPress, Depends(_press)]
LastEventId = Annotated[str | None, Header(alias="Last-Event-ID")]
