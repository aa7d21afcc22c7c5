"""A running `pressrun preview`."""

import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from tests.support.programs import Program, still_running
from tests.support.waiting import until


@dataclass
class Preview:
    program: Program
    address: str
    folder: Path

    @classmethod
    async def of(cls, program, folder):
        return cls(program, (await program.says(r"is at (http://[\d.]+:\d+)\. "))[1], folder)

    def save(self, name, text):
        """As many editors do it: by renaming a new file over the old one."""
        draft = self.folder / ".draft"
        draft.write_text(text)
        draft.replace(self.folder / name)

    async def stop(self, number):
        children = self.program.descendants()
        self.program.process.send_signal(number)
        assert await self.program.exit_status() == 0
        await until(lambda: not still_running(children), "its children to end")
        await until(lambda: not list((self.folder / "tmp").glob("pressrun*")), "its folders to go")
        assert not (self.folder / "home").exists()
        assert "Traceback" not in self.program.output


async def shows_colour(page, colour):
    async def in_the_middle():
        shot = await page.screenshot(clip={"x": 600, "y": 400, "width": 1, "height": 1})
        return Image.open(io.BytesIO(shot)).convert("RGB").getpixel((0, 0)) == colour

    await until(in_the_middle, f"a page in {colour}")
