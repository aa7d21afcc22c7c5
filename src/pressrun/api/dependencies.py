"""What the routes are handed."""

from typing import Annotated

from fastapi import Depends, Header, Request

from pressrun.client import Press


async def _press(request: Request) -> Press:
    press: Press = request.app.state.press
    return press


ThePress = Annotated[Press, Depends(_press)]
LastEventId = Annotated[str | None, Header(alias="Last-Event-ID")]
