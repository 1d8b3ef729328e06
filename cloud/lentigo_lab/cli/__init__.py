"""`lentigo-lab`. Commands import their heavy libraries when they run, so help is instant."""

from lentigo_lab.cli import bench, data, demo, drill, evaluate, predict, reproduce, simulate
from lentigo_lab.cli.train import train
from lentigo_shared.console import program, run

app = program("Train, evaluate and exercise Lentigo.")
app.add_typer(data.app, name="data")
app.command()(demo.demo)
app.command()(simulate.simulate)
app.command()(drill.drill)
app.command()(bench.bench)
app.command()(predict.predict)
app.command()(evaluate.evaluate)
app.command()(train)
app.add_typer(reproduce.app, name="reproduce")


def main() -> None:
    run(app, extra="lab")
