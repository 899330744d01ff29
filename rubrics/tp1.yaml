# TP1, out of 10. Every key is described in docs/rubric.md.
format: 1
assignment: tp1

units:
  # Softmax 3 and hinge 3, which share the linear classifier.
  softmax_naive: 1
  softmax_vec: 1.5
  hinge_naive: 1
  hinge_vec: {points: 1.5, slowdown: 31}  # its loop is lighter than the softmax's
  linear_classifier: 1
  # The network, 4.
  dense_forward: 0.5
  dense_backward: 1
  cross_entropy: 1
  solver: 0.75
  mlp: 0.75

# To train on CIFAR-10 in place of the digits, name your copy of it:
# data: {cifar10: ~/cifar-10-batches-py}

# Conventions that earn full marks.
accept: [lecture-hinge]

# The share of a failed check's points that a recognised mistake keeps. Any other keeps none.
credit:
  best-wrong-class: 0.5
  one-vs-all-hinge: 0.5
  no-margin: 0.5
  overwritten-entry: 0.5
  no-accumulation: 0.5
  missing-mean: 0.5
  mean-twice: 0.5
  gradient-left-zero: 0
  true-class-left-out: 0.25
  softmax-axis: 0.25
  probabilities-overwritten: 0.5
  lost-axis: 0.75
  l2-missing-from-loss: 0
  l2-missing-from-gradient: 0
  l2-doubled: 0.5
  l2-halved: 0.5
  l2-over-n: 0.5
  l2-unsquared: 0.25
  l2-spectral: 0.25
  l2-wrong-rows: 0.75
  l2-without-biases: 0
  hard-coded-layers: 0.5
  no-bias: 0.5
  no-activation: 0
  activation-derivative-skipped: 0.5
  activation-derivative-misapplied: 0.25
  bias-gradient-not-set: 0
  gradients-pile-up: 0
  learning-rate-as-reg: 0.5
  reg-ignored: 0.5
  gradient-ascent: 0.5
  history-not-filled: 0
  no-update: 0
  same-batch: 0.25
  whole-set: 0
  labels-misaligned: 0.25
  # Diagnoses that the grader makes for any assignment.
  consistent-gradient: 0.5
  moved-factor: 0.5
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
