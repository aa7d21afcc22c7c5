"""The folder and the S3 prefix that runs of items are delivered to, as their collector sees them."""

from contextlib import closing
from pathlib import Path

from tests.support.s3 import S3Server

INDEX = "index.csv"
_PREFIX = "outbox"


class Destinations:
    """The destinations `folder` and `bucket`. Blocking."""

    def __init__(self, folder: Path, s3: S3Server):
        folder.mkdir(parents=True)
        self._folder = folder
        self._s3 = s3
        self._bucket = s3.new_bucket()
        self.setting = f"folder={folder},bucket=s3://{self._bucket}/{_PREFIX}"

    def files(self, destination: str, export_id: str) -> dict[str, bytes]:
        """The index is read first, so every file that was delivered before it is in the answer."""

        def read(name):
            if destination == "folder":
                return (self._folder / export_id / name).read_bytes()
            found = self._s3.client.get_object(Bucket=self._bucket, Key=f"{_PREFIX}/{export_id}/{name}")
            with closing(found["Body"]) as body:
                return body.read()

        index = {INDEX: read(INDEX)} if INDEX in self.names(destination, export_id) else {}
        return index | {name: read(name) for name in self.names(destination, export_id) if name != INDEX}

    def names(self, destination: str, export_id: str) -> list[str]:
        if destination == "folder":
            return [path.name for path in (self._folder / export_id).glob("*")]
        return [key.partition("/")[2] for key in self._keys(f"{export_id}/")]

    def strays(self, export_ids: list[str]) -> list[str]:
        """Whatever belongs to none of these exports, and unfinished uploads."""
        names = [path.name for path in self._folder.iterdir()] + self._keys("")
        strays = [name for name in names if name.partition("/")[0] not in export_ids]
        return strays + self._s3.unfinished_uploads(self._bucket)

    def _keys(self, under: str) -> list[str]:
        listing = self._s3.client.get_paginator("list_objects_v2")
        pages = listing.paginate(Bucket=self._bucket, Prefix=f"{_PREFIX}/{under}")
        keys = [entry["Key"] for page in pages for entry in page.get("Contents", [])]
        return [key.removeprefix(f"{_PREFIX}/") for key in keys if not key.endswith("/")]
