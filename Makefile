unexport PYTHONDONTWRITEBYTECODE

PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PRINT_PACKAGES = import sysconfig; print(sysconfig.get_path("purelib"))
PIP_INSTALL = pip install --quiet --disable-pip-version-check
PYTEST = OMP_NUM_THREADS=1 $(BIN)/python -m pytest

.PHONY: train test lint bench test-slow test-bounds test-browser test-notebooks test-install test-examples test-cluster test-gpu

train: $(VENV)/.with-test
	$(BIN)/python train.py $(ARGS)

test: $(VENV)/.with-test
	$(PYTEST) --numprocesses auto --maxprocesses 4 -k "not slow" $(ARGS)

test-slow: $(VENV)/.with-test
	$(PYTEST) --numprocesses auto --maxprocesses 4 -k slow $(ARGS)

bench: $(VENV)/.with-test
	$(BIN)/hearts bench $(ARGS)

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds the manual in site/. A broken link or anchor fails it.
.PHONY: docs
docs: $(VENV)/.with-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

# Most of its time is compiling, so it optimises nothing.
test-bounds: $(VENV)/.with-test
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=0 $(PYTEST) -m bounds tests/bounds

# Needs Chromium and Firefox on the PATH.
test-browser: $(VENV)/.with-browser
	$(PYTEST) -m browser tests/table tests/evaluation

test-notebooks: $(VENV)/.with-notebooks
	$(PYTEST) -m notebooks tests/notebooks

test-install: $(VENV)/.with-test
	$(PYTEST) -m install tests/install

# Needs root and iproute2, to make network namespaces. Without them it skips, and says why.
test-cluster: $(VENV)/.with-test
	$(PYTEST) -m cluster -ra tests/cluster

# Needs a GPU that torch can use.
test-gpu: $(VENV)/.with-test
	$(PYTEST) -m gpu -s tests/gpu
	$(BIN)/hearts bench --only gpu

# RLlib pins gymnasium 1.2.2, so the RL libraries go in a folder of their own, which is searched before .venv.
# The environments' tests run again there, which covers the oldest gymnasium as well as the newest.
# The wrappers' tests run a second time with .venv searched first, for the newest.
test-examples: $(VENV)-examples/.made
	OMP_NUM_THREADS=1 $(VENV)-examples/bin/python -m pytest -m "not install and not slow" tests/examples tests/adapters \
		--ignore tests/examples/test_core_examples.py
	OMP_NUM_THREADS=1 PYTHONPATH="$$($(BIN)/python -c '$(PRINT_PACKAGES)')" \
		$(VENV)-examples/bin/python -m pytest -m examples tests/examples/test_wrappers.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Python 3.11 to 3.14 is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV). The first time takes a few minutes."
	$(BIN)/python -m $(PIP_INSTALL) --constraint constraints.txt --editable '.[test,$*]'
	@touch $@

# All that the checks need, in one install.
.PHONY: extras
extras: $(VENV)/.with-lint,docs,browser,notebooks
	@touch $(addprefix $(VENV)/.with-,lint docs browser notebooks)

$(VENV)-examples/.made: $(VENV)/.with-test
	$(BIN)/python -m venv $(VENV)-examples
	echo "import site; site.addsitedir('$$($(BIN)/python -c '$(PRINT_PACKAGES)')')" \
		> "$$($(VENV)-examples/bin/python -c '$(PRINT_PACKAGES)')/shared.pth"
	grep --invert-match '^gymnasium==' constraints.txt > $(VENV)-examples/constraints.txt
	$(VENV)-examples/bin/python -m $(PIP_INSTALL) --no-compile --constraint $(VENV)-examples/constraints.txt --editable '.[examples]' gymnasium==1.2.2
	@touch $@
