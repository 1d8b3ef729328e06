"""Small data sets on disk, and the lab's command line."""

import sys
from functools import cache
from types import SimpleNamespace
from unittest import mock

from PIL import Image

from lentigo_lab.cli import main
from lentigo_lab.synthetic import synthetic_photo

drawn_photo = cache(synthetic_photo)


def lay_out(folder, files):
    """Write {path: text or bytes}. None stands for bytes that no other file has."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = name if content is None else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def flat_picture(path, grey=0, size=(600, 450)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", size, grey).save(path)


def run_lab(capsys, *arguments):
    """Run `lentigo-lab` in this process. An error's line is in `err`, as a shell would show it."""
    argv = ["lentigo-lab", *map(str, arguments)]
    with mock.patch.object(sys, "argv", argv), mock.patch("os.umask"):
        try:
            main()
        except SystemExit as stop:
            code = stop.code
    out, err = capsys.readouterr()
    if isinstance(code, str):
        code, err = 1, f"{err}{code}\n"
    return SimpleNamespace(status=code, out=out, err=err)
