# Each form is one way to write the variant: text of the unit's reference, and what replaces it.

# Conventions

mean-of-entries:
  hint: Your loss is the mean over all the entries, as torch's is. The statement divides by the number of rows.
  forms:
    - units: [mse_function]
      replace: {".sum() / len(errors)": ".mean()", "2 * errors / len(errors)": "2 * errors / errors.numel()"}

sum-of-squares:
  hint: Your loss is the sum over the batch. The statement divides by the number of rows.
  forms:
    - units: [mse_function]
      replace: {".sum() / len(errors)": ".sum()", "2 * errors / len(errors)": "2 * errors"}

biased-running-variance:
  hint: Your running variance divides by N. The statement's divides by N - 1, as torch's does.
  forms:
    - {units: [batch_norm], replace: {"(x.var(dim=0) - ": "(variance - "}}

# The functions

unsquared-norm:
  hint: This is the norm of the errors. The loss is its square.
  forms:
    - {units: [mse_function], replace: {"(errors**2).sum()": "errors.norm()"}}
    - {units: [mse_function], replace: {"(errors**2).sum() / len(errors)": "errors.norm()"}}

factor-two-lost:
  hint: The gradient is half of what it should be. Differentiating a square brings down a 2.
  forms:
    - {units: [mse_function], replace: {"* 2 * errors": "* errors"}}

target-gradient-sign:
  hint: The prediction and the target get the same gradient. They enter the error with opposite signs.
  forms:
    - {units: [mse_function], replace: {"-grad_yhat": "grad_yhat"}}

bias-gradient-constant:
  hint: The bias's gradient does not depend on `grad_output`. The chain rule multiplies by it here too.
  forms:
    - {units: [linear_function], replace: {"grad_output.sum(dim=0)": "grad_output.new_ones(W.shape[1])"}}
    - {units: [linear_function], replace: {"grad_output.sum(dim=0)": "grad_output.new_ones(grad_output.shape)"}}

mean-twice:
  hint: The gradient is N times too small. Any mean over the batch is already in `grad_output`.
  forms:
    - {units: [linear_function], replace: {"grad_output.sum(": "grad_output.mean("}}
    - {units: [linear_function], replace: {"X.T @ grad_output": "X.T @ grad_output / len(X)"}}

no-bias:
  hint: The output does not depend on the bias.
  forms:
    - {units: [linear_function], replace: {"X @ W + b": "X @ W"}}

# Batch normalisation

unbiased-batch-variance:
  hint: In training, the batch is divided by a variance with N - 1, which is the default of `var`. It should be N.
  forms:
    - {units: [batch_norm], replace: {"x.var(dim=0, correction=0)": "x.var(dim=0)"}}

eps-outside-root:
  hint: "`eps` is added to the deviation. It belongs under the root, with the variance."
  forms:
    - {units: [batch_norm], replace: {"torch.sqrt(variance + self.eps)": "(torch.sqrt(variance) + self.eps)"}}

root-forgotten:
  hint: You divide by the variance. A feature is standardised by its deviation, which is the root.
  forms:
    - {units: [batch_norm], replace: {"torch.sqrt(variance + self.eps)": "(variance + self.eps)"}}

momentum-reversed:
  hint: "`momentum` is the weight of the new batch, and the rest goes to the old value. You have them the other way."
  forms:
    - units: [batch_norm]
      replace: {"self.momentum * (mean": "(1 - self.momentum) * (mean", "self.momentum * (x.var": "(1 - self.momentum) * (x.var"}

eval-ignored:
  hint: In `eval()` mode, the module still uses the batch's own statistics. Look at `self.training`.
  forms:
    - {units: [batch_norm], replace: {"if self.training:": "if True:"}}

statistics-detached:
  hint: The gradient treats the batch's mean and variance as constants. They depend on the input too.
  forms:
    - units: [batch_norm]
      replace: {"x.mean(dim=0), x.var(dim=0, correction=0)": "x.detach().mean(dim=0), x.detach().var(dim=0, correction=0)"}

graph-kept:
  forms:
    - {units: [batch_norm], replace: {"torch.no_grad()": "torch.enable_grad()", "running_mean += ": "running_mean = self.running_mean + ", "running_variance += ": "running_variance = self.running_variance + "}}

not-saved:
  forms:
    - units: [batch_norm]
      replace: {'"running_mean", torch.zeros(num_features)': '"running_mean", torch.zeros(num_features), persistent=False'}

# The residual block

no-skip:
  hint: The shortcut is never added, so this is a plain stack of layers.
  forms:
    - {units: [basic_block], replace: {" + self.shortcut(x)": " + 0 * self.shortcut(x)"}}

relu-before-sum:
  hint: The last ReLU comes after the sum, so that the branch can also take away from the input.
  forms:
    - {units: [basic_block], replace: {"torch.relu(self.branch(x) + self.shortcut(x))": "torch.relu(self.branch(x)) + self.shortcut(x)"}}
    - {units: [basic_block], replace: {"torch.relu(self.branch(x) + ": "torch.relu(torch.relu(self.branch(x)) + "}}

relu-missing:
  hint: A ReLU is missing. There is one between the two convolutions, and one after the sum.
  forms:
    - {units: [basic_block], replace: {"nn.ReLU(),": ""}}
    - {units: [basic_block], replace: {"torch.relu(": "("}}

# Attention

scores-not-scaled:
  hint: The scores are not divided by the root of a head's width.
  forms:
    - {units: [attention], replace: {" / d**0.5": ""}}
    - {units: [attention], replace: {"d**0.5": "d"}}
    - {units: [attention], replace: {"d**0.5": "width**0.5"}}

softmax-axis:
  hint: The weights add up to 1 over the queries. Each query must share its attention among the keys.
  forms:
    - {units: [attention], replace: {"softmax(dim=-1)": "softmax(dim=-2)"}}

heads-mixed:
  hint: A `reshape` alone cannot move the axis of the heads past that of the positions. That takes a `transpose`.
  forms:
    - {units: [attention], replace: {".reshape(N, T, self.heads, d).transpose(1, 2)": ".reshape(N, self.heads, T, d)"}}
    - {units: [attention], replace: {"mixed.transpose(1, 2)": "mixed"}}

mask-reversed:
  hint: Each position sees those after it, and not those before.
  forms:
    - {units: [attention], replace: {"> positions": "< positions"}}

mask-not-infinite:
  hint: The future still has some weight. Its scores must be minus infinity before the softmax, and not 0.
  forms:
    - {units: [attention], replace: {"-torch.inf": "0"}}
    - {units: [attention], replace: {"if self.causal:": "if False:"}}

# The training loop

no-zero-grad:
  forms:
    - {units: [training_loop], replace: {"optimizer.zero_grad()": "pass"}}

step-before-backward:
  forms:
    - {units: [training_loop], replace: {"loss.backward()": "pass", "total_loss +=": "loss.backward()\ntotal_loss +="}}

softmax-before-loss:
  forms:
    - {units: [training_loop], replace: {"cross_entropy(model(inputs)": "cross_entropy(model(inputs).softmax(dim=1)"}}

no-eval:
  forms:
    - {units: [training_loop], replace: {"model.eval()": "pass"}}

no-train:
  forms:
    - {units: [training_loop], replace: {"model.train()": "model.train(not losses)"}}

mean-of-means:
  hint: This is the mean of the batches' means. A short batch has fewer samples, and must count for less.
  forms:
    - {units: [training_loop], replace: {" * len(labels)": "", "trained += len(labels)": "trained += 1"}}
    - {units: [training_loop], replace: {"torch.cat(hits).float()": "torch.stack([each.float().mean() for each in hits])"}}
