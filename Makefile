BIN := .venv/bin
RUNNABLE := .venv/runnable
INSTALLED := .venv/installed
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt
LOCAL := .local-model
MODEL_PORT ?= 8081
SERVE_MODEL := $(LOCAL)/llama/bin/llama-server -m $(LOCAL)/smol.gguf --jinja --chat-template-file tests/local_model/chat.jinja \
	--host 127.0.0.1 -c 8192 -np 1 -t 2 --offline --no-webui
# More workers than a small machine has cores, since many tests wait on a server.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist worksteal --durations 15

.PHONY: install browser demo test test-full lint pytest test-openenv test-install test-llm local-model bench reference constraints

# Python compiles a module when it is first imported. Compiling whole environments takes five times as long.
unexport PYTHONDONTWRITEBYTECODE

install: $(INSTALLED) .venv/warm

# `make PYTHON=/path/to/python3.13` chooses the Python.
$(BIN)/uv:
	.ci/venv

$(RUNNABLE): pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e .
	touch $@

$(INSTALLED): $(RUNNABLE)
	$(INSTALL) --group dev
	touch $@

# So that the command starts quickly even where Python may not write bytecode.
.venv/warm: $(RUNNABLE)
	$(BIN)/python -c 'import scipy.stats, vendmarket.harness.cli, vendmarket.harness.api.runs, vendmarket.harness.models.provider'
	touch $@

browser: $(INSTALLED)
	.ci/browser

demo: .venv/warm
	$(BIN)/vendmarket run vending

test:
	$(MAKE) --no-print-directory --jobs 2 --keep-going pytest lint test-openenv

test-full: install browser
	$(PYTEST) -m 'slow and not local_model'

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

pytest: install
	$(PYTEST) -m 'not slow and not local_model'

test-openenv: .venv-openenv/installed
	OMP_NUM_THREADS=1 .venv-openenv/bin/pytest tests/openenv

# OpenEnv needs version 1 of the MCP SDK. Its old client has the same import name, and so gets a folder of its own.
.venv-openenv/installed: pyproject.toml | $(INSTALLED)
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python -e '.[openenv]' pytest
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python --target $(@D)/old-client --no-deps openenv-core==0.2.1
	touch $@

test-install: $(INSTALLED)
	$(BIN)/python tests/install/check.py

# One BLAS thread, as the command has. A spinning thread would count as CPU time, in the unit too.
bench: export OPENBLAS_NUM_THREADS = 1
bench: install
	$(BIN)/python benchmarks/speed.py
	PYTHONPATH=tests $(BIN)/python benchmarks/models.py
	$(BIN)/python benchmarks/loading.py

reference: install
	$(BIN)/python docs/reference/generate.py

constraints: install
	$(BIN)/uv pip compile --quiet --universal --no-header --no-annotate pyproject.toml --group dev -o constraints.txt

test-llm: install $(LOCAL)/llama $(LOCAL)/smol.gguf
	SERVE_MODEL="$(SERVE_MODEL)" $(BIN)/pytest -m local_model -s

local-model: $(LOCAL)/llama $(LOCAL)/smol.gguf
	$(SERVE_MODEL) --port $(MODEL_PORT)

# Build 8224 forces tool calls with a grammar. Build 9222 gets only prose from so small a model.
$(LOCAL)/llama:
	@command -v micromamba >/dev/null || { echo "micromamba is needed to install llama.cpp: https://mamba.readthedocs.io"; exit 1; }
	micromamba create --quiet --yes --prefix ./$@ --channel conda-forge 'llama.cpp=8224=cpu*'

$(LOCAL)/smol.gguf: | $(INSTALLED)
	mkdir -p $(LOCAL)
	$(BIN)/uv run --quiet --no-project --with gguf,safetensors,huggingface-hub tests/local_model/convert.py $@.part
	mv $@.part $@
