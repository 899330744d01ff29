# Linear classifiers, out of 10. Every key is described in docs/rubric.md.
format: 1
assignment: tp-linear

units:
  # The losses, 5.
  perceptron: 0.75
  hinge: 0.75
  logistic: {points: 1, tolerance: 3e-3}  # leaves room for a guard inside the logarithms
  multiclass: {points: 1.25, slowdown: 30}  # its loop is the lightest
  one_vs_all: 1.25
  # The penalties, 1.
  l1: 0.5
  l2: {points: 0.5, slowdown: 1000}  # the trace of W Wᵀ has no loop, yet is as slow as one: counting decides
  # The descents, 2.5.
  full_batch: 0.75
  stochastic: 0.75
  minibatch: 1
  # Everything together, 1.5.
  plane: 0.75
  digits: 0.75

# Conventions that earn full marks. To refuse one, move it to `credit`.
accept:
  - lecture-hinge-gradient      # slide 4; not the exact gradient
  - lecture-true-class-counted  # slide 16
  - lecture-one-pull            # slides 17 and 18; not the exact gradient
  - lecture-l2-norm             # slide 25
  - lecture-summed-gradients    # slides 26 and 72 to 74

# The share of a failed check's points that a recognised mistake keeps. Any other keeps none.
credit:
  missing-mean: 0.5
  mean-twice: 0.5
  mean-over-errors: 0.5
  mean-over-classes: 0.5
  gradient-left-zero: 0
  gradient-sign: 0.5
  loss-sign: 0.5
  every-sample-counted: 0.25
  wrong-samples-counted: 0.25
  errors-counted: 0.25
  no-margin: 0.25
  margin-added: 0.5
  misclassified-only: 0.5
  signed-labels: 0.5
  one-term: 0.25
  sigmoid-mirrored: 0.5
  sigmoid-derivative-kept: 0.25
  not-the-probability: 0.25
  overwritten-entry: 0.5
  no-accumulation: 0.5
  true-class-left-out: 0.25
  true-class-as-rival: 0.5
  single-rival: 0.5
  every-rival: 0.5
  reg-ignored: 0.5
  mean-of-weights: 0.5
  bias-left-out: 0.75
  matrix-norm: 0.25
  l1-signs-lost: 0.25
  l1-gradient-of-l2: 0
  l2-doubled: 0.5
  l2-halved: 0.5
  l2-unsquared: 0.25
  gradient-ascent: 0.5
  step-divided: 0.5
  epoch-short: 0.75
  one-update-per-epoch: 0.25
  extra-batch: 0.75
  decay-ignored: 0
  decay-always: 0.75
  decay-compounded: 0.5
  decay-per-update: 0.5
  history-not-filled: 0
  history-after-update: 0.75
  history-per-epoch: 0.5
  lost-axis: 0.75
  labels-misaligned: 0.25
  whole-set: 0
  same-batch: 0.25
  remainder-dropped: 0.5
  # Diagnoses that the grader makes for any assignment.
  consistent-gradient: 0.5
  transposed: 0.5
  leftover-state: 0.25
  hard-coded-size: 0.25

tolerance: 1e-4
slowdown: 35

limits:
  seconds: 2
  memory_mb: 2048
  output_kb: 8
  scratch_mb: 64
