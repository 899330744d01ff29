# TP2 with its networks, out of 10, as the course of 2023 shared the points. It needs torch.
# Every key is described in docs/rubric.md.
format: 1
assignment: tp2

units:
  # Dropout, 1.
  dropout_forward: 0.75
  dropout_backward: 0.25
  # Convolution, 3.
  conv_forward: 1.25
  conv_backward: 1.75
  # The numpy network, 2, and its port, 1.
  cnn_builder: 2
  torch_port: 1
  # The blocks and the network made of them, 3.
  residual_block: 0.5
  dense_block: 0.5
  bottleneck_block: 0.5
  yournet: 1.5

# That course supplied the pooling.
without: [maxpool_forward, maxpool_backward, cnn]

# To train on CIFAR-10 and score the checkpoints that are handed in, name your copy of it:
# data: {cifar10: ~/cifar-10-batches-py}

# The names under which each class is looked for, best first, in any letter case.
names:
  YourNet: [YourNet, IFT725Net, IFT780Net]
  ResidualBlock: [ResidualBlock, ResBlock, Residual_Block, ResNetBlock, Residual]
  DenseBlock: [DenseBlock, Dense_Block, DenseNetBlock, DenseNet, DenseLayer]
  BottleneckBlock: [BottleneckBlock, Bottleneck_Block, Bottleneck, BottleneckLayer]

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
  pooling-stride: 0.25
  channel-dropout: 0.25
  softmax-before-loss: 0.5
  concatenated-not-added: 0.25
  added-not-concatenated: 0.25
  input-not-kept: 0.5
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
