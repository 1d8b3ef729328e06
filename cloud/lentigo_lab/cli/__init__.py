"""`lentigo-lab`. Commands import their heavy libraries when they run, so help is instant."""

from lentigo_shared.console import program, run

app = program("Train, evaluate and exercise Lentigo.")


def main() -> None:
    run(app, extra="lab")
