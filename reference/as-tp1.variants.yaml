autograd:
  forms:
    - units: [linear_gradient]
      replace:
        "self.weight_gradient += x.T @ delta": |
          weight = self.weight.clone().requires_grad_()
          (x @ weight).backward(delta)
          self.weight_gradient += weight.grad
    - units: [linear_delta]
      replace: {"delta @ self.weight.T": "torch.autograd.grad(self.forward(x.requires_grad_()), x, delta)[0]"}
    - units: [mse]
      replace: {"2 * (ypred - y) / len(y)": "torch.autograd.grad(self.forward(y, ypred.requires_grad_()), ypred)[0]"}
    - units: [tanh]
      replace: {"delta * (1 - output**2)": "torch.autograd.functional.vjp(self.forward, x, delta)[1]"}

wrong-sign:
  hint: >
    The sign is flipped. A loss is positive, and its gradient points to where it grows; only the update goes
    the other way.
  forms:
    - {units: [linear_gradient], replace: {"+= x.T": "-= x.T", "+= delta": "-= delta"}}
    - {units: [linear_delta], replace: {"return delta": "return -delta"}}
    - {units: [mse], replace: {"2 * (ypred - y)": "2 * (y - ypred)"}}
    - {units: [perceptron], replace: {"-y * is_wrong": "y * is_wrong"}}
    - {units: [bce], replace: {"-torch.log": "torch.log", "return slopes": "return -slopes"}}

gradient-assigned:
  hint: Only the last backward pass counts. Each one must add to the stored gradient, not replace it.
  forms:
    - {units: [linear_gradient], replace: {"weight_gradient +=": "weight_gradient =", "bias_gradient +=": "bias_gradient ="}}

mixed-reductions:
  hint: >
    The gradients of the weights and of the bias are each right up to a factor, but one is a mean over the
    batch and the other a sum. Choose the same for both.
  forms:
    - {units: [linear_gradient], replace: {"x.T @ delta": "x.T @ delta / len(x)"}}
    - {units: [linear_gradient], replace: {"delta.sum(": "delta.mean("}}

square-of-sum:
  hint: The errors are added up before they are squared, so errors of opposite signs cancel.
  forms:
    - {units: [mse], replace: {"(ypred - y) ** 2": "(ypred - y).sum(dim=1) ** 2"}}
    - {units: [mse], replace: {"(ypred - y) ** 2": "(ypred - y).sum() ** 2"}}

crossed-examples:
  hint: >
    Your loss pairs each example with every other, as an N × N matrix does. Each prediction is compared with
    its own target only.
  forms:
    - {units: [mse], replace: {"(ypred - y) ** 2": "(ypred - y) @ (ypred - y).T"}}
    - {units: [perceptron], replace: {"-y * ypred": "-y @ ypred.T"}}

unsquared-error:
  hint: This is the distance between the prediction and the target. The loss is its square.
  forms:
    - {units: [mse], replace: {"(ypred - y) ** 2": "(ypred - y).norm(dim=1)"}}
    - {units: [mse], replace: {"(ypred - y) ** 2": "(ypred - y).norm()"}}

margin-of-one:
  hint: >
    Examples that are on the right side, but by less than 1, still count. That is the hinge loss; the
    perceptron's has no margin.
  forms:
    - {units: [perceptron], replace: {"-y * ypred,": "1 - y * ypred,", "<= 0": "<= 1"}}

gradient-not-gated:
  hint: Every example has a gradient. Those that are already on the right side have no loss, and so have none.
  forms:
    - {units: [perceptron], replace: {"-y * is_wrong": "-y"}}

gradient-for-logit:
  hint: >
    This is the gradient for the sigmoid's input. The loss is given the sigmoid's output, and the sigmoid's
    own backward pass takes it from there.
  forms:
    - {units: [bce], replace: {"return slopes": "return (ypred - y)"}}

one-term-only:
  hint: Targets of 0 add nothing to your result. The binary cross-entropy has a term for each of the two targets.
  forms:
    - {units: [bce], replace: {"ypred, 1 - ypred)": "ypred, 1)", "1 / (1 - ypred))": "0)"}}

derivative-from-input:
  hint: >
    The formula for the derivative is written in terms of the activation's output, and you apply it to the
    input. `backward_delta` is given the input.
  forms:
    - {units: [tanh, sigmoid], replace: {"output = self.forward(x)": "output = x"}}

delta-ignored:
  hint: This is the activation's derivative alone. The chain rule also needs the gradient that comes in.
  forms:
    - {units: [tanh, sigmoid], replace: {"return delta * ": "return "}}

gradient-not-cleared:
  hint: Gradients add up from one backward pass to the next, so each step must start by clearing them.
  forms:
    - units: [descent_batch, descent_stochastic, descent_minibatch]
      replace: {"history = []": "history, model.zero_grad = [], lambda: None"}

lost-batch-axis:
  hint: A single example must still be a batch, with one row. Indexing with an integer drops that axis.
  forms:
    - {units: [descent_stochastic], replace: {"size=(1,)": "size=()"}}

first-rows-only:
  hint: Every batch comes from the first few examples. A batch starts where the one before it ended.
  forms:
    - {units: [descent_minibatch], replace: {"x[rows], y[rows]": "x[:batch_size], y[:batch_size]"}}

last-batch-dropped:
  hint: When `batch_size` does not divide the number of examples, the rest make one more, shorter batch.
  forms:
    - {units: [descent_minibatch], replace: {"(x)), batch_size):": "(x)), batch_size)[: len(x) // batch_size]:"}}

targets-misaligned:
  hint: The examples and their targets are picked separately. One set of indices must select both.
  forms:
    - {units: [descent_stochastic], replace: {"y[row]": "y[torch.randint(len(x), size=(1,))]"}}
    - {units: [descent_minibatch], replace: {"y[rows]": "y[torch.randperm(len(y))][rows]"}}
