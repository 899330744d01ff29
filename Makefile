PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

# Paths reach the shell through the environment, as typed: neither make nor the shell reads them as code.
$(foreach name,STUDENT SUBMISSIONS TP RUBRIC ROSTER EARLIER OUT TRUST SAME_CLASS,$(eval override $(name) := $$(value $(name)))$(eval export $(name)))
OPTIONS = $${RUBRIC:+"--rubric=$$RUBRIC"} $${OUT:+"--out=$$OUT"} \
	$(if $(filter 1,$(TRUST)),--trust) $(if $(filter en fr,$(REPORT_LANG)),--lang=$(REPORT_LANG))

.PHONY: setup grade batch mark release test test-slow verify bench lint

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[torch,science,dev]'
	@touch $@

grade: $(READY)
	@test -n "$$STUDENT" || { echo 'Say what to grade: make grade STUDENT=folder' >&2; exit 2; }
	@$(BIN)/grader grade $${TP:+"--assignment=$$TP"} $(OPTIONS) -- "$$STUDENT"

batch: $(READY)
	@test -n "$$SUBMISSIONS" || { echo 'Say what to grade: make batch SUBMISSIONS=download.zip' >&2; exit 2; }
	@$(BIN)/grader batch $${TP:+"--assignment=$$TP"} $${ROSTER:+"--roster=$$ROSTER"} $(OPTIONS) \
		$${EARLIER:+"--earlier=$$EARLIER"} $(if $(filter 1,$(SAME_CLASS)),--same-class) -- "$$SUBMISSIONS"

mark: $(READY)
	@test -n "$$OUT" || { echo "Say which batch's folder: make mark OUT=out/download" >&2; exit 2; }
	@$(BIN)/grader mark $(if $(filter 1,$(TRUST)),--trust) -- "$$OUT"

release: $(READY)
	@test -n "$$TP" || { echo 'Say which assignment: make release TP=tp1' >&2; exit 2; }
	@$(BIN)/grader release $(OPTIONS) -- "$$TP"

test: $(READY)
	$(BIN)/pytest --numprocesses=auto -m 'not slow'

test-slow: $(READY)
	$(BIN)/pytest --numprocesses=auto -m slow

verify: $(READY)
	$(BIN)/grader verify $${TP:+"$$TP"}

bench: $(READY)
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.assignments

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python tools/typecheck.py
