# Each target does its own set-up. Written for GNU Make 3.81, which macOS has.

PYTHON ?= python3
# uv leaves bytecode to the first import, and without it every process compiles its libraries anew.
unexport PYTHONDONTWRITEBYTECODE
# A shell leaves the tilde of DATA=~/photos alone.
FOLDER = $(if $(filter ~/%,$(firstword $(DATA))),$(HOME)$(subst @~,,@$(DATA)),$(DATA))

.PHONY: demo test check clean

demo: .venv-lab/installed
	@exec .venv-lab/bin/lentigo-lab demo $(if $(DATA),--data "$(FOLDER)") $(ARGS)

test: .venv-dev/installed
	@.ci/packages
	.venv-dev/bin/pytest --numprocesses 3 --dist loadfile $(ARGS)

check: .venv-dev/installed
	.venv-dev/bin/ruff check
	.venv-dev/bin/ruff format --check
	.venv-dev/bin/mypy
	.venv-dev/bin/lint-imports

clean:
	rm -rf .venv-lab .venv-dev dist

# One environment for each extra. uv installs many times faster than pip.
.PRECIOUS: .venv-%/installed
.venv-%/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Lentigo needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip install --quiet --disable-pip-version-check uv
	.venv-$*/bin/uv pip install --quiet --python .venv-$*/bin/python --editable '.[$*]'
	@touch $@
