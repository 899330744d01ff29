PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

# Paths reach the shell through the environment, as typed: neither make nor the shell reads them as code.
$(foreach name,STUDENT SUBMISSIONS TP RUBRIC OUT TRUST,$(eval override $(name) := $$(value $(name)))$(eval export $(name)))
OPTIONS = $${TP:+"--assignment=$$TP"} $${RUBRIC:+"--rubric=$$RUBRIC"} $${OUT:+"--out=$$OUT"} \
	$(if $(filter 1,$(TRUST)),--trust) $(if $(filter en fr,$(REPORT_LANG)),--lang=$(REPORT_LANG))

.PHONY: setup grade test lint

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[torch,science,dev]'
	@touch $@

grade: $(READY)
	@test -n "$$STUDENT" || { echo 'Say what to grade: make grade STUDENT=folder' >&2; exit 2; }
	@$(BIN)/grader grade $(OPTIONS) -- "$$STUDENT"

test: $(READY)
	$(BIN)/pytest --numprocesses=auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python tools/typecheck.py
