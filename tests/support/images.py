"""Small pictures for reports to print."""

import io

from PIL import Image


def png(colour: str, size=(40, 40)) -> bytes:
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "PNG")
    return file.getvalue()


def svg(colour: str) -> str:
    circle = f'<circle id="dot" cx="20" cy="20" r="18" fill="{colour}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40">{circle}</svg>'
