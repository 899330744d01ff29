# Activations, initialisation and optimizers, out of 10. Every key is described in docs/rubric.md.
format: 1
assignment: tp-optim

units:
  # Activations, 3.
  sigmoid: 0.5
  tanh: 0.4
  relu: 0.4
  leaky_relu: 0.4
  prelu: 0.8
  elu: 0.5
  # The numerical gradient, 1, and the initial weights, 1.
  numerical_gradient: 1
  xavier: 0.5
  he: 0.5
  # Optimizers, 5.
  momentum: 1
  adagrad: 1
  rmsprop: 1.25
  adam: 1.75

# Conventions that earn full marks. Take one out to refuse it, and say so in the statement: it then earns its
# credit below.
accept:
  - lecture-momentum
  - lecture-magnitudes
  - lecture-differences
  - half-step-differences
  - epsilon-placement
  - fan-in-xavier

# The share of a failed check's points that a recognised mistake keeps. Any other keeps none.
credit:
  # The conventions, if they are refused.
  lecture-momentum: 0.5
  lecture-magnitudes: 0.5
  lecture-differences: 0
  half-step-differences: 0.5
  epsilon-placement: 0.5
  fan-in-xavier: 0.5
  # Activations.
  upstream-ignored: 0.5
  derivative-skipped: 0
  input-for-output: 0.25
  activation-twice: 0.25
  mirrored-sigmoid: 0.5
  gate-on-gradient: 0.25
  gate-on-output: 0.75
  value-for-derivative: 0
  no-leak: 0.25
  alpha-ignored: 0.5
  elu-brackets: 0.5
  slope-gradient-mean: 0.5
  slope-gradient-axis: 0.5
  slope-gradient-unmasked: 0.25
  slope-gradient-factor: 0.25
  # The numerical gradient.
  wrong-span: 0.5
  span-brackets: 0.5
  entry-not-restored: 0.5
  all-entries-shifted: 0
  step-ignored: 0
  # Initial weights.
  weights-transposed: 0
  repeated-weights: 0
  same-draw: 0.5
  not-centred: 0.25
  variance-as-deviation: 0.5
  uniform-bounds: 0.5
  variance-factor: 0.5
  wrong-fan: 0.25
  fixed-scale: 0
  # Optimizers.
  gradient-ascent: 0.5
  state-not-kept: 0.25
  state-shared: 0
  one-parameter-only: 0
  settings-ignored: 0.75
  stale-velocity: 0.5
  nesterov: 0.5
  learning-rate-twice: 0.5
  average-reversed: 0.5
  not-an-average: 0.25
  root-forgotten: 0.5
  root-of-magnitudes: 0.5
  signed-gradients: 0.25
  one-scale-for-all: 0.25
  no-epsilon: 0
  epsilon-ignored: 0.5
  no-bias-correction: 0.5
  correction-stored: 0.5
  step-count: 0.5
  count-per-parameter: 0.5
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
