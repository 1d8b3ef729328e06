"""A ZIP file that is sent while it is written."""

import io
from collections.abc import Iterable, Iterator
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo


class _Pipe(io.BytesIO):
    """Without a position, `ZipFile` never goes back to what has been sent."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drain(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """Every file is dated 1980, and unpacks as readable by its owner alone."""
    pipe = _Pipe()
    with ZipFile(pipe, "w") as archive:
        for name, content in files:
            # A JPEG does not shrink. Deflate's frame still tells a streaming reader where it ends.
            level = 0 if name.endswith(".jpg") else 1
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, level)
            yield pipe.drain()
    yield pipe.drain()
