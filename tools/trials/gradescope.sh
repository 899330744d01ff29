#!/usr/bin/env bash
# Runs the Gradescope zip in Podman, laid out as Gradescope's container is, from setup.sh to results.json.
# It needs `make setup` and the image of base_image.sh.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d) name=gradescope-trial-$$
trap 'podman rmi --force "$name" >/dev/null; rm -rf "$work"' EXIT

.venv/bin/grader gradescope tp1 --out "$work/autograder.zip"
.venv/bin/python -m zipfile --extract "$work/autograder.zip" "$work/source"
cp -r examples/slips "$work/submission"
echo '{"id": 1, "created_at": "2026-10-06T09:00:00-07:00", "assignment": {"due_date": null}}' >"$work/submission_metadata.json"
cat >"$work/Dockerfile" <<'END'
FROM localhost/debian-python
COPY source /autograder/source
RUN cp /autograder/source/run_autograder /autograder/ && chmod +x /autograder/run_autograder && bash /autograder/source/setup.sh
COPY submission /autograder/submission
COPY submission_metadata.json /autograder/
WORKDIR /autograder
END
podman build --quiet --pull=never --tag "$name" "$work"
podman run --rm --network=none "$name" sh -c './run_autograder >&2 && cat results/results.json' >"$work/results.json"

.venv/bin/grader grade examples/slips --out "$work/natively" >/dev/null
score() { .venv/bin/python -c 'import json, sys; print(json.load(sys.stdin)["score"])' <"$1"; }
[ "$(score "$work/results.json")" = "$(score "$work/natively/result.json")" ]
echo "results.json has the score that grading gives natively: $(score "$work/results.json")"
