"""`lentigo-edge`. Commands import their heavy libraries when they run, so help is instant."""

from lentigo_edge.cli import agent, bench, capture, doctor, enrol
from lentigo_shared.console import program, run

app = program("Run a Lentigo capture device.")
app.command()(agent.run)
app.command()(capture.capture)
app.command()(agent.status)
app.command()(enrol.enrol)
app.command()(doctor.doctor)
app.command()(bench.bench)


def main() -> None:
    run(app, extra="edge")
