# TP2, out of 10. Every key is described in docs/rubric.md.
format: 1
assignment: tp2

units:
  # Dropout, 2.
  dropout_forward: 1.5
  dropout_backward: 0.5
  # Convolution, 5.
  conv_forward: 2
  conv_backward: 3
  # Max-pooling, 2.
  maxpool_forward: 0.75
  maxpool_backward: 1.25
  # The layers together, 1.
  cnn: 1

# The share of a failed check's points that a recognised mistake keeps. Any other keeps none.
credit:
  plain-dropout: 0.25
  keep-and-drop-swapped: 0.5
  scaled-down: 0.25
  scaled-twice: 0.5
  same-mask: 0.25
  shared-mask: 0.5
  test-mode-ignored: 0
  seed-ignored: 0
  seed-zero-ignored: 0.75
  other-mask: 0
  mask-not-applied: 0
  gradient-not-scaled: 0
  stride-ignored: 0.25
  stride-pair-misread: 0.5
  square-assumed: 0.5
  lost-axis: 0.5
  flipped-filter: 0.5
  no-bias: 0
  bias-repeated: 0.5
  no-activation: 0
  padding-ignored: 0
  padding-pair-misread: 0.5
  dx-not-cropped: 0.25
  dx-cropped-wrongly: 0.5
  empty-crop: 0.75
  shares-overwritten: 0.25
  mean-twice: 0.5
  gradient-left-zero: 0
  bias-gradient-not-set: 0
  gradients-pile-up: 0
  activation-derivative-skipped: 0
  activation-derivative-misapplied: 0.25
  l2-missing-from-gradient: 0
  l2-without-biases: 0
  l2-doubled: 0.5
  l2-halved: 0.5
  l2-over-n: 0.5
  l2-repeated: 0.5
  stride-is-window: 0
  channels-mixed: 0.25
  maximum-from-zero: 0.25
  overlap-overwritten: 0.25
  gradient-spread: 0
  window-offset-lost: 0.25
  incoming-gradient-ignored: 0.25
  # Diagnoses that the grader makes for any assignment.
  consistent-gradient: 0.5
  leftover-state: 0.25
  hard-coded-size: 0.25

tolerance: 1e-4

limits:
  seconds: 5  # a naive layer may loop over every single product
  memory_mb: 2048
  output_kb: 8
  scratch_mb: 64
