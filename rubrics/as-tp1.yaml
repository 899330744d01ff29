# AS TP1 with torch tensors, out of 10. Every key is described in docs/rubric.md.
format: 1
assignment: as-tp1

units:
  linear_forward: 0.5
  linear_gradient: 1.5
  linear_delta: 0.5
  mse: 1
  perceptron: 1
  tanh: 0.5
  sigmoid: 0.5
  bce: 1
  descent_batch: 0.5
  descent_stochastic: 0.5
  descent_minibatch: 1
  housing: 0.5
  perceptron_digits: 0.5
  logistic_digits: 0.5

# The names under which each class is looked for, best first, in any letter case.
names:
  Lineaire: [Lineaire, Linéaire, Linear, ModuleLinear, ModuleLineaire, LinearModule, LinearLayer]
  MSE: [MSE, MSELoss, LossMSE, MeanSquaredError]
  PerceptronLoss: [PerceptronLoss, LossPerceptron, Hinge, HingeLoss, Perceptron]
  Tanh: [Tanh, TanhActivation, ModuleTanh, TanhModule]
  Sigmoid: [Sigmoid, Sigmoide, Sigmoïde, SigmoidActivation, ModuleSigmoid, SigmoidModule]
  CrossEntropy: [BinaryCrossEntropy, BCE, BCELoss, CrossEntropy, CrossEntropyLoss, CrossEntropie, CE, CELoss]

# The share of a failed check's points that a recognised mistake keeps. Any other keeps none.
credit:
  wrong-sign: 0.5
  gradient-assigned: 0
  mixed-reductions: 0.75
  square-of-sum: 0.25
  crossed-examples: 0.25
  unsquared-error: 0.25
  gradient-for-logit: 0.5
  one-term-only: 0.25
  derivative-from-input: 0.25
  delta-ignored: 0.25
  autograd: 0
  margin-of-one: 0.5
  gradient-not-gated: 0.25
  gradient-not-cleared: 0.25
  lost-batch-axis: 0.5
  targets-misaligned: 0.25
  first-rows-only: 0.25
  last-batch-dropped: 0.75

# These calls take microseconds, and a loop over the examples takes hundreds of times as long.
slowdown: 120
