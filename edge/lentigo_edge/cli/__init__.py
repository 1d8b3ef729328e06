"""`lentigo-edge`. Commands import their heavy libraries when they run, so help is instant."""

from lentigo_shared.console import program, run

app = program("Run a Lentigo capture device.")


def main() -> None:
    run(app, extra="edge")
