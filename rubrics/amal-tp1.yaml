# The two autograd functions of tp-torch on their own, out of 10, as in TME 1 of Sorbonne's AMAL.
# Every key is described in docs/rubric.md.
format: 1
assignment: tp-torch
automatic: yes  # for a hand-in that has nothing else of tp-torch

units:
  mse_function: 4
  linear_function: 6

without: [batch_norm, basic_block, attention, training_loop, digits]

accept: [mean-of-entries, sum-of-squares]

credit:
  gradient-sign: 0.5
  upstream-ignored: 0.5
  scale-mismatch: 0.5
  unsquared-norm: 0.25
  factor-two-lost: 0.5
  target-gradient-sign: 0.5
  bias-gradient-constant: 0.25
  mean-twice: 0.5
  no-bias: 0.5
  consistent-gradient: 0.5

slowdown: 120

limits:
  seconds: 5
