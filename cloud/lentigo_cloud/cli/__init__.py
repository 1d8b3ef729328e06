"""`lentigo-cloud`. Commands import their heavy libraries when they run, so help is instant."""

from lentigo_shared.console import program, run

app = program("Run and administer the Lentigo cloud.")


def main() -> None:
    run(app, extra="cloud")
