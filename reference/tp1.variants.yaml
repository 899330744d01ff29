# Each form is one way to write the variant: text of the unit's reference, and what replaces it.

# Conventions of the hinge loss

lecture-hinge:
  hint: >
    This is the lecture's form, in which a correctly classified sample adds nothing to the loss. In the
    statement's form it adds 1. The gradient is the same.
  forms:
    - units: [hinge_naive]
      replace: {"total_loss += margin": "total_loss += margin * (predicted != label)"}
    - units: [hinge_vec]
      replace: {"margins.sum()": "margins[predicted != y].sum()"}

best-wrong-class:
  hint: >
    Your rival class is the best of the wrong ones, as in Crammer and Singer's hinge. In this course it is the
    predicted class, even when that is the true one.
  forms:
    - units: [hinge_naive]
      replace:
        "scores.argmax()": "np.where(np.arange(len(scores)) == label, -np.inf, scores).argmax()"
        "total_loss += margin": "if margin <= 0: continue\ntotal_loss += margin"
    - units: [hinge_vec]
      replace:
        "scores.argmax(axis=1)": "np.where(np.arange(W.shape[1]) == y[:, None], -np.inf, scores).argmax(axis=1)"
        "margins.sum()": "margins[margins > 0].sum()"
        "X.T @ dscores": "X.T @ (dscores * (margins > 0)[:, None])"

one-vs-all-hinge:
  hint: >
    You add up a margin for every wrong class, which is the one-vs-all hinge. This assignment asks for
    one-vs-one: each sample has a single rival, the class with the highest score.
  forms:
    - units: [hinge_naive, hinge_vec]
      replace:
        "loss = total_loss / N": |
          true = np.eye(W.shape[1])[y]
          hinges = np.maximum(0, 1 + X @ W - (X @ W * true).sum(1, keepdims=True)) * (1 - true)
          total_gradient = X.T @ ((hinges > 0) - true * (hinges > 0).sum(1, keepdims=True))
          loss = hinges.sum() / N

no-margin:
  hint: The loss is short by the margin of 1, which makes it the perceptron's loss and not the hinge.
  forms:
    - units: [hinge_naive, hinge_vec]
      replace: {"1 + scores": "scores"}

overwritten-entry:
  hint: >
    A correctly classified sample changes your gradient, and should not. Its predicted class and its true class
    are the same entry: the second write must add to the first, not replace it.
  forms:
    - units: [hinge_vec]
      replace: {"dscores[rows, y] -= 1": "dscores[rows, y] = -1"}
    - units: [hinge_vec]
      replace: {"dscores[rows, y] -= 1": "dscores[rows, y] = -1\ndscores[rows, predicted] = 1"}

no-accumulation:
  hint: >
    When several samples share a class, only one of them reaches the gradient. With an array as its index, `+=`
    does not add up the repeated positions.
  forms:
    - units: [hinge_vec]
      replace:
        "total_gradient = X.T @ dscores": |
          total_gradient = np.zeros(W.shape)
          total_gradient[:, predicted] += X.T
          total_gradient[:, y] -= X.T
    - units: [hinge_vec]
      replace:
        "total_gradient = X.T @ dscores": |
          total_gradient, wrong = np.zeros(W.shape), predicted != y
          total_gradient[:, predicted[wrong]] += X[wrong].T
          total_gradient[:, y[wrong]] -= X[wrong].T
    - units: [softmax_vec]
      replace:
        "total_gradient = X.T @ dscores": |
          total_gradient = X.T @ (exponentials / normalisers)
          total_gradient[:, y] -= X.T

# The data term

true-class-left-out:
  hint: >
    Your gradient treats the true class like the others. The loss falls as the true class's score rises, so
    that score has one more term.
  forms:
    - units: [softmax_naive]
      replace: {"dscores[label] -= 1": "pass"}
    - units: [softmax_vec]
      replace: {"dscores[rows, y] -= 1": "pass"}
    - units: [cross_entropy]
      replace: {"total_gradient[rows, t] -= 1": "pass"}

softmax-axis:
  hint: >
    Your probabilities add up to 1 over the samples, or over the whole batch. They should do so over the
    classes, for each sample.
  forms:
    - units: [softmax_vec]
      replace:
        "scores.max(axis=1, keepdims=True)": "scores.max()"
        "exponentials.sum(axis=1, keepdims=True)": "exponentials.sum(axis=0)"
        "np.log(normalisers).sum()": "np.log(normalisers)[y].sum()"
    - units: [cross_entropy]
      replace:
        "scores.max(axis=1, keepdims=True)": "scores.max()"
        "exponentials.sum(axis=1, keepdims=True)": "exponentials.sum(axis=0)"
        "np.log(normalisers).sum()": "np.log(normalisers)[t].sum()"
    - units: [softmax_vec, cross_entropy]
      replace:
        "scores.max(axis=1, keepdims=True)": "scores.max()"
        "exponentials.sum(axis=1, keepdims=True)": "np.full((N, 1), exponentials.sum())"

probabilities-overwritten:
  hint: >
    The third output holds the gradient, or part of it, instead of the probabilities. Assigning an array to a
    second name does not copy it.
  forms:
    - units: [cross_entropy]
      replace: {"probabilities.copy()": "probabilities"}
    - units: [cross_entropy]
      replace: {"total_gradient / N, probabilities": "total_gradient / N, total_gradient / N"}

lost-axis:
  hint: >
    An axis of length 1 is lost, so a batch of one sample goes wrong. Look for a `squeeze`, and keep the
    shapes that the statement gives.
  forms:
    - units: [dense_forward]
      replace: {'self.activation["forward"](H)': 'self.activation["forward"](H).squeeze()'}
    - units: [dense_backward]
      replace: {"dH @ self.W.T": "(dH @ self.W.T).squeeze()"}
    - units: [cross_entropy]
      replace: {"N = len(scores)": "scores = scores.squeeze()\nN = len(scores)"}

# The L2 penalty

l2-doubled:
  hint: >
    The penalty's share is twice what it should be. The statement's penalty has a factor of one half, which
    cancels the 2 that comes from differentiating a square.

l2-halved:
  hint: The penalty's gradient is half of what it should be. Differentiating a square brings down a 2.

l2-unsquared:
  hint: Your penalty uses the norm of the parameters. The statement uses its square.
  forms:
    - units: &losses [softmax_naive, softmax_vec, hinge_naive, hinge_vec, cross_entropy]
      replace: {"np.sum(W**2)": "np.linalg.norm(W)"}
    - units: *losses
      replace: {"np.sum(W**2)": "2 * np.linalg.norm(W)"}

l2-spectral:
  hint: >
    Your penalty uses the largest singular value of the weights: that is what `np.linalg.norm` gives for a
    matrix with `ord=2`. The statement asks for the sum of the squared entries.
  forms:
    - {units: *losses, replace: {"np.sum(W**2)": "np.linalg.norm(W, 2)"}}
    - {units: *losses, replace: {"np.sum(W**2)": "2 * np.linalg.norm(W, 2)"}}
    - {units: *losses, replace: {"np.sum(W**2)": "np.linalg.norm(W, 2) ** 2"}}
    - {units: *losses, replace: {"np.sum(W**2)": "2 * np.linalg.norm(W, 2) ** 2"}}

l2-wrong-rows:
  hint: >
    The penalty adds up one row of `W` for each sample. `W` has a row for each feature, whatever the size of the
    batch.
  forms:
    - units: [softmax_naive, hinge_naive]
      replace: {"np.sum(W**2)": "sum(np.sum(W[i] ** 2) for i in range(N))"}

l2-without-biases:
  hint: The biases are left out of the penalty. In this course it covers every parameter.
  forms:
    - units: [cross_entropy]
      replace: {"for array in layer.values()": 'for array in [layer["W"]]'}
    - units: [dense_backward]
      replace: {" + self.reg * self.b": ""}

hard-coded-layers:
  hint: The penalty covers the first two layers only. A network may have any number of them.
  forms:
    - units: [cross_entropy]
      replace: {"in model_params.values()": 'in (model_params["L0"], model_params["L1"])'}
    - units: [cross_entropy]
      replace:
        "in model_params.values() for array in layer.values()": 'in ("L0", "L1") for array in [model_params[layer]["W"]]'

# The dense layer

no-bias:
  hint: The output does not depend on the bias.
  forms:
    - units: [dense_forward]
      replace: {" + self.b": ""}

no-activation:
  hint: The output is the pre-activation. The layer's activation function is never applied to it.
  forms:
    - units: [dense_forward]
      replace: {'self.activation["forward"](H)': "H"}

activation-derivative-skipped:
  hint: >
    This gradient is right without an activation, but ignores ReLU. Every gradient of the layer passes back
    through the activation first, the one for the input too.
  forms:
    - units: [dense_backward]
      replace: {'dA * self.activation["backward"](H)': "dA"}

activation-derivative-misapplied:
  hint: >
    The activation's derivative is taken at the wrong point, or used in the wrong way. It depends on the
    pre-activation, and the chain rule multiplies the incoming gradient by it.
  forms:
    - {units: [dense_backward], replace: {'["backward"](H)': '["backward"](dA)'}}
    - {units: [dense_backward], replace: {'["backward"](H)': '["forward"](H)'}}
    - {units: [dense_backward], replace: {'dA * self.activation["backward"](H)': 'self.activation["forward"](dA)'}}

bias-gradient-not-set:
  hint: "`self.db` still holds its first value, 0. The backward pass must store the gradient of the bias too."
  forms:
    - units: [dense_backward]
      replace: {"self.db = ": "db = "}

# The training loops

learning-rate-as-reg:
  hint: The loss is given the learning rate where it expects `reg`.
  forms:
    - units: [linear_classifier]
      replace: {"y[batch], reg)": "y[batch], learning_rate)"}
    - units: [solver]
      replace: {"y_train[batch], reg)": "y_train[batch], optimizer.lr)"}

reg-ignored:
  hint: The loss is computed without the `reg` that the caller asked for.
  forms:
    - units: [linear_classifier]
      replace: {"y[batch], reg)": "y[batch], 0)"}
    - units: [solver]
      replace: {"y_train[batch], reg)": "y_train[batch], 0)"}

history-not-filled:
  hint: The list of losses comes back empty. Each step adds its loss to it.
  forms:
    - units: [linear_classifier, solver]
      replace: {"loss_history.append(loss)": "pass"}

no-update:
  hint: >
    The parameters never change. A step needs the backward pass, which sets the gradients, and then the
    optimizer, which applies them.
  forms:
    - units: [solver]
      replace: {"optimizer.step()": "pass"}

same-batch:
  forms:
    - units: [linear_classifier]
      replace: {"np.random.choice(len(X), min(batch_size, len(X)), replace=False)": "slice(batch_size)"}
    - units: [solver]
      replace: {"np.random.permutation(len(X_train))": "np.arange(len(X_train))"}

whole-set:
  forms:
    - units: [linear_classifier]
      replace: {"min(batch_size, len(X))": "len(X)"}
    - units: [solver]
      replace: {"[:batch_size]": ""}

labels-misaligned:
  forms:
    - units: [linear_classifier]
      replace: {"y[batch]": "np.random.choice(y, len(batch))"}
    - units: [solver]
      replace: {"y_train[batch]": "np.random.choice(y_train, len(batch))"}
