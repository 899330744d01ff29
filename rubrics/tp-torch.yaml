# PyTorch, out of 10. Every key is described in docs/rubric.md.
format: 1
assignment: tp-torch

units:
  # Functions, 2.5.
  mse_function: 1
  linear_function: 1.5
  # Modules, 5.
  batch_norm: 1.75
  basic_block: 1.25
  attention: 2
  # Training, 2.5.
  training_loop: 1.75
  digits: 0.75

# Conventions that earn full marks. To refuse one, move it to `credit`, and say so in the statement.
accept: [mean-of-entries, sum-of-squares, biased-running-variance]

# The share of a failed check's points that a recognised mistake keeps. Any other keeps none.
credit:
  # Functions.
  gradient-sign: 0.5
  upstream-ignored: 0.5
  scale-mismatch: 0.5
  unsquared-norm: 0.25
  factor-two-lost: 0.5
  target-gradient-sign: 0.5
  bias-gradient-constant: 0.25
  mean-twice: 0.5
  no-bias: 0.5
  # Modules.
  unbiased-batch-variance: 0.75
  eps-outside-root: 0.75
  root-forgotten: 0.25
  momentum-reversed: 0.5
  statistics-detached: 0.25
  relu-before-sum: 0.5
  relu-missing: 0.5
  scores-not-scaled: 0.5
  softmax-axis: 0.25
  heads-mixed: 0.25
  mask-reversed: 0.5
  # The loop.
  no-zero-grad: 0.25
  step-before-backward: 0.25
  cleared-before-step: 0.25
  softmax-before-loss: 0.5
  no-eval: 0.25
  no-train: 0.25
  mean-of-means: 0.5
  # Diagnoses that the grader makes for any assignment.
  consistent-gradient: 0.5

slowdown: 120

limits:
  seconds: 5
