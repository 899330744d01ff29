# The numpy edition of AS TP1, out of 10. Every key is described in docs/rubric.md.
format: 1
assignment: as-tp1
arrays: numpy

units:
  linear_forward: 1
  linear_gradient: 2
  linear_delta: 1
  mse: 1.5
  tanh: 1
  sigmoid: 1
  bce: 1.5
  logistic_digits: 1

without: [perceptron, descent_batch, descent_stochastic, descent_minibatch, housing, perceptron_digits]

# In this edition, a class called CrossEntropy is the multi-class loss, which is not graded.
names:
  Lineaire: [Linear, Lineaire, Linéaire, ModuleLinear, ModuleLineaire, LinearModule, LinearLayer]
  MSE: [MSELoss, MSE, LossMSE, MeanSquaredError]
  Tanh: [TanH, TanhActivation, ModuleTanh, TanhModule]
  Sigmoid: [Sigmoid, Sigmoide, Sigmoïde, SigmoidActivation, ModuleSigmoid, SigmoidModule]
  CrossEntropy: [BCELoss, BCE, BinaryCrossEntropy, BinaryCrossEntropyLoss, BinaryCELoss]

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

slowdown: 120
