PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo demo-review test lint chaos soak bench model figures

demo: .venv/demo.installed
	@$(BIN)/tamis demo $(if $(INPUT),"$(INPUT)") $(ARGS)

demo-review: .venv/demo.installed
	@$(BIN)/tamis demo --review $(if $(INPUT),"$(INPUT)") $(ARGS)

test: .venv/dev.installed
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

chaos: .venv/dev.installed
	$(BIN)/python -m tests.chaos $(ARGS)

soak: .venv/dev.installed
	$(BIN)/python -m benchmarks.soak $(ARGS)

bench: .venv/dev.installed
	$(BIN)/python -m benchmarks $(ARGS)

build/%-pass: | .venv/dev.installed
	$(BIN)/tamis train --recipe models/recipes/$(@F).yaml --out $@

build/second-pass: build/first-pass
build/third-pass: build/second-pass

model: build/third-pass
	rm -rf build/model
	$(BIN)/tamis train --recipe models/recipes/default.yaml --out build/model
	cp build/model/* models/default/
	$(BIN)/python models/link_triton.py

figures: .venv/dev.installed
	$(BIN)/python -m benchmarks.quality $(ARGS)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/%.installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[$*]"
	@touch $@
