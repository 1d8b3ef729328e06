"""What each extra has to bring, and what the commands may load."""

import json
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
# Libraries that come with one that we name, and picamera2, which comes from apt.
CARRIED = {"pydantic", "kombu", "click", "picamera2", "libcamera", "markupsafe", "anyio"}


def distributions_of(*extras):
    lines = [line for extra in extras for line in PROJECT["optional-dependencies"][extra]]
    return {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"] + lines}


@pytest.mark.parametrize(("extra", "carried"), [("edge", set()), ("cloud", {"starlette", "redis"})])
def test_a_package_imports_only_what_its_extra_installs(extra, carried):
    ours = f"lentigo_{extra}", "lentigo_shared"
    graph = grimp.build_graph(*ours, include_external_packages=True, cache_dir=None)
    imported = {name for name in graph.modules if not name.startswith(ours)}
    owners, allowed = packages_distributions(), distributions_of(extra)

    missing = {
        name
        for name in imported - sys.stdlib_module_names - CARRIED - carried
        if not allowed & set(map(canonicalize_name, owners.get(name, ())))
    }

    assert missing == set()


def test_the_edge_needs_no_tensorflow_and_none_of_the_clouds_packages():
    assert not distributions_of("edge") & {"tensorflow", "keras", "celery", "sqlalchemy", "fastapi"}


def test_help_loads_no_heavy_library():
    code = (
        "import json, sys, lentigo_edge.cli, lentigo_cloud.cli, lentigo_lab.cli;"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))

    assert not {"numpy", "sqlalchemy", "pydantic", "cryptography", "httpx", "cv2"} & set(loaded)
