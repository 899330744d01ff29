PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
CAN_GRADE := .venv/.can-grade
PINNED := PIP_CONSTRAINT=constraints.txt
# pip would compile on one core, and the libraries' own tests too. As with pip, a file that does not compile is no error.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j0 -x '/(tests|testing/_internal)/' .venv/lib grader assignments || true

# Paths reach the shell through the environment, as typed: neither make nor the shell reads them as code.
$(foreach name,STUDENT SUBMISSIONS TP RUBRIC ROSTER EARLIER CLUSTER OUT TRUST SAME_CLASS,$(eval override $(name) := $$(value $(name)))$(eval export $(name)))
OPTIONS = $${RUBRIC:+"--rubric=$$RUBRIC"} $${OUT:+"--out=$$OUT"} \
	$(if $(filter 1,$(TRUST)),--trust) $(if $(filter en fr,$(REPORT_LANG)),--lang=$(REPORT_LANG))

.PHONY: setup grade batch mark release test test-slow verify bench lint

setup: $(READY)

# Grading needs no linter and no browser, and gets PyTorch only when some work needs it.
$(CAN_GRADE): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) '.[science]'
	$(COMPILE)
	@touch $@

$(READY): $(CAN_GRADE)
	$(INSTALL) '.[torch,science,cluster,dev]'
	$(COMPILE)
	@touch $@

grade: $(CAN_GRADE)
	@test -n "$$STUDENT" || { echo 'Say what to grade: make grade STUDENT=folder' >&2; exit 2; }
	@$(PINNED) $(BIN)/grader grade --install-torch $${TP:+"--assignment=$$TP"} $(OPTIONS) -- "$$STUDENT"

batch: $(CAN_GRADE)
	@test -n "$$SUBMISSIONS" || { echo 'Say what to grade: make batch SUBMISSIONS=download.zip' >&2; exit 2; }
	@$(PINNED) $(BIN)/grader batch --install-torch $${TP:+"--assignment=$$TP"} $${ROSTER:+"--roster=$$ROSTER"} $(OPTIONS) \
		$${EARLIER:+"--earlier=$$EARLIER"} $${CLUSTER:+"--cluster=$$CLUSTER"} \
		$(if $(filter 1,$(SAME_CLASS)),--same-class) -- "$$SUBMISSIONS"

mark: $(CAN_GRADE)
	@test -n "$$OUT" || { echo "Say which batch's folder: make mark OUT=out/download" >&2; exit 2; }
	@$(BIN)/grader mark $(if $(filter 1,$(TRUST)),--trust) -- "$$OUT"

release: $(CAN_GRADE)
	@test -n "$$TP" || { echo 'Say which assignment: make release TP=tp1' >&2; exit 2; }
	@$(PINNED) $(BIN)/grader release --install-torch $(OPTIONS) -- "$$TP"

test: $(READY)
	$(BIN)/pytest --numprocesses=auto -m 'not slow'

test-slow: $(READY)
	$(BIN)/pytest --numprocesses=auto --dist=worksteal -m slow

verify: $(READY)
	$(BIN)/grader verify $${SEEDS:+"--seeds=$$SEEDS"} $${TP:+"$$TP"}

bench: $(READY)
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.assignments

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python tools/typecheck.py
