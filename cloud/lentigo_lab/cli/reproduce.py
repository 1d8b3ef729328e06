"""`lentigo-lab reproduce`."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lentigo_lab.cli.output import BundleFolder
from lentigo_shared.console import JsonOption, needing, print_json, print_table, program
from lentigo_shared.diagnoses import CANCERS, Diagnosis
from lentigo_shared.errors import LentigoError

if TYPE_CHECKING:
    from lentigo_lab.data import Sample
    from lentigo_lab.papers.study import Study
    from lentigo_lab.papers.table import Table

app = program("Run a paper's method beside the served model.")


@dataclass(frozen=True)
class _Options:
    """Those that every paper takes."""

    data: Annotated[Path, typer.Option(metavar="DIR", help="A labelled data set.")]
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Use a sample of N images.")
    ] = None
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For tables, plots and cached features.")
    ] = Path("reproductions")
    bundle: BundleFolder = None
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="Of the sample and of every fit.")
    ] = 0
    as_json: JsonOption = False

    def run(
        self,
        name: str,
        paper: str,
        method: "Callable[[Study], dict[str, Table]]",
        positives: Collection[Diagnosis] = (),
        samples: "list[Sample] | None" = None,
    ) -> None:
        from lentigo_lab.data import read_dataset
        from lentigo_lab.papers.cache import Cache
        from lentigo_lab.papers.report import Report, write
        from lentigo_lab.papers.sampling import comparable, draw
        from lentigo_lab.papers.study import Study
        from lentigo_shared.bundle import Bundle

        seed, bundle, folder = self.seed, Bundle.open(self.bundle), self.out / name
        everything = comparable(samples or read_dataset(self.data, seed=seed), bundle, seed=seed)
        drawn = draw(everything, limit=self.limit, seed=seed, positives=positives)
        folder.mkdir(parents=True, exist_ok=True)
        cache = Cache(self.out / "cache.sqlite")
        tables = method(Study(drawn, bundle, cache, seed, lambda text: typer.echo(text, err=True)))
        images = Counter[str](sample.split for sample in drawn)
        version = bundle.manifest.version
        report = Report(paper, self.data.resolve().name, version, seed, dict(images), tables)
        write(report, folder)
        if self.as_json:
            print_json(report)
            return
        counts = ", ".join(f"{images[split]:,} {split}" for split in ("train", "val", "test"))
        print(f"{paper}, beside model {version}. Images: {counts}.")
        for table in tables.values():
            print(f"\n{table.title}")
            shown = [key for key in table.columns() if not key.endswith(("_low", "_high"))]
            cells = ([row.get(key) for key in shown] for row in table.rows)
            print_table(
                shown, ([f"{c:.3f}" if isinstance(c, float) else c for c in r] for r in cells)
            )
        print(f"\nWrote the tables, with their 95% intervals, and the plots to {folder}")


def _command(paper: Callable[..., None]) -> None:
    """Typer reads options from a signature, so the first parameter is spelt out as `_Options`."""
    shared = signature(_Options).parameters
    _, *own = signature(paper).parameters.values()

    @wraps(paper)
    def command(**given: Any) -> None:
        with _libraries():
            paper(_Options(**{name: given.pop(name) for name in shared}), **given)

    vars(command)["__signature__"] = Signature([*shared.values(), *own])
    app.command()(command)


@contextmanager
def _libraries() -> Iterator[None]:
    from sklearn.exceptions import ConvergenceWarning

    from lentigo_lab.training import processor

    processor.prepare()
    with needing("train"), warnings.catch_warnings():
        # A setting that does not converge, or a feature that is constant, loses on val.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", module="sklearn.feature_selection")
        yield


@_command
def sivakumar(
    options: _Options,
    inputs: Annotated[
        list[str] | None,
        typer.Option(
            "--input", help="28-colour, 28-grey, 8-colour, 8-grey or extractor. Repeat for several."
        ),
    ] = None,
    divergence: Annotated[
        Literal["euclidean", "kullback_leibler", "itakura_saito"],
        typer.Option(help="Of the served reading, on pixels."),
    ] = "euclidean",
    hmnist: Annotated[
        bool, typer.Option("--hmnist", help="Read the hmnist tables, even where there are photos.")
    ] = False,
) -> None:
    """Sivakumar et al. 2022: Bregman selection and a recurrent piecewise regression."""
    from lentigo_lab.data.files import find_files
    from lentigo_lab.papers.sivakumar.pixels import Hmnist
    from lentigo_lab.papers.sivakumar.run import run

    tables = Hmnist(options.data)
    if hmnist and not tables.inputs():
        raise LentigoError(f"{options.data} holds no table such as hmnist_28_28_RGB.csv")
    source = tables if hmnist or (tables.inputs() and not find_files(options.data).photos) else None
    names = [name.casefold() for name in inputs or []]
    options.run(
        "sivakumar",
        "Sivakumar et al. 2022",
        lambda study: run(study, inputs=names, divergence=divergence, hmnist=source),
        samples=source.samples(seed=options.seed) if source else None,
    )


@_command
def hosseinzadeh(
    options: _Options,
    extractor: Annotated[
        list[str] | None,
        typer.Option(
            help="densenet201 (the default), densenet121, resnet50, resnet101, resnet152, vgg19, "
            "efficientnetb3, served, or timm/NAME. Of several, the best on val goes on."
        ),
    ] = None,
    selector: Annotated[str, typer.Option(help="The selector before the ensemble.")] = "lasso",
    crop: Annotated[bool, typer.Option(help="Apply the paper's Otsu crop.")] = True,
) -> None:
    """Hosseinzadeh et al. 2024: pretrained features, a selector and an ensemble."""
    from lentigo_lab.papers.hosseinzadeh.run import run

    names = extractor or ["densenet201"]
    options.run(
        "hosseinzadeh",
        "Hosseinzadeh et al. 2024",
        lambda study: run(study, names=names, selector=selector.casefold(), crop=crop),
        CANCERS,
    )


@_command
def thapar(
    options: _Options,
    segmenter: Annotated[
        str, typer.Option(help="Before SURF: grasshopper, particle-swarm, firefly or k-means.")
    ] = "grasshopper",
) -> None:
    """Thapar et al. 2022 (listed as retracted): swarm-tuned K-means, SURF and a CNN."""
    from lentigo_lab.papers.thapar.run import run

    paper = "Thapar et al. 2022 (listed as retracted)"
    options.run(
        "thapar", paper, lambda study: run(study, method=segmenter.casefold()), [Diagnosis.MEL]
    )


@_command
def preprocessing(options: _Options) -> None:
    """Try the papers' preprocessing steps before the served model, on val."""
    from lentigo_lab.papers.steps import run

    options.run("preprocessing", "Preprocessing", run)
