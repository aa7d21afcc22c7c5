"""Makes the store fail, as seen from this process."""

from pressrun.errors import Unavailable


def fail_once(monkeypatch, store, method: str, marker: str, *, after: bool = False) -> list[str]:
    """The first call with `marker` in its key fails: before it takes effect, or else after.

    To its caller that is the same as a crash at that point. Returns the list of keys that failed.
    """
    real, failed = getattr(store, method), []

    def faulty(key, *arguments, **options):
        key = key if isinstance(key, str) else list(key)
        if failed or marker not in str(key):
            return real(key, *arguments, **options)
        failed.append(key)
        if after:
            real(key, *arguments, **options)
        raise Unavailable("the store (PRESSRUN_STORE) failed on purpose")

    monkeypatch.setattr(store, method, faulty)
    return failed


def flipped(content: bytes, place: int) -> bytes:
    """With one bit of one byte changed."""
    altered = bytearray(content)
    altered[place] ^= 1
    return bytes(altered)
