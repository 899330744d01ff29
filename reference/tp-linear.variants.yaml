# Each form is one way to write the variant: text of the unit's reference, and what replaces it.

# The lecture's conventions

lecture-hinge-gradient:
  hint: >
    This is the lecture's gradient, which counts the misclassified samples only. The exact gradient also counts
    those that are right by a margin of less than 1, since they add to the loss.
  forms:
    - {units: [hinge], replace: {"-t * active": "-t * (margins <= 0)"}}

lecture-true-class-counted:
  hint: >
    Your sum runs over every class, as the lecture's does, so the true class adds 1 to each sample's loss. The
    statement leaves it out. The gradient is the same.
  forms:
    - {units: [one_vs_all], replace: {"losses.sum()": "(N + losses.sum())"}}

lecture-one-pull:
  hint: >
    This is the lecture's gradient, in which the true class is corrected once, however many rivals are within the
    margin. In the exact gradient it is corrected once for each of them.
  forms:
    - {units: [one_vs_all], replace: {"-active.sum(axis=1)": "-1.0 * active.any(axis=1)"}}

lecture-l2-norm:
  hint: >
    This is the lecture's penalty, `reg` times the norm of the weights. The statement's is half of `reg` times
    the squared norm. The value and the gradient must follow the same one.
  forms:
    - units: [l2]
      replace: {"0.5 * reg * np.sum(W**2)": "reg * np.linalg.norm(W)", "dW = reg * W": "dW = reg * W / np.linalg.norm(W)"}

lecture-summed-gradients:
  hint: >
    You add up the gradients of a batch, as the lecture does, where the statement takes their mean. It is the
    same descent with a learning rate multiplied by the size of the batch.
  forms:
    - {units: [full_batch], replace: {"* dW": "* len(X) * dW"}}
    - {units: [full_batch], replace: {"* dW": "* len(X) * dW", "append(value)": "append(len(X) * value)"}}
    - {units: [minibatch], replace: {"* dW": "* len(batch) * dW"}}
    - {units: [minibatch], replace: {"* dW": "* len(batch) * dW", "append(value)": "append(len(batch) * value)"}}

# Any loss

mean-over-errors:
  hint: >
    You divide by the number of samples that add to the loss. The mean is over all N samples, those that add
    nothing included.
  forms:
    - units: [perceptron, hinge, multiclass]
      replace:
        "/ N,": "/ max(np.count_nonzero(losses), 1),"
        "dscores / N": "dscores / max(np.count_nonzero(losses), 1)"

mean-over-classes:
  hint: The result is C times too small. The classes' terms are added up; the mean is over the samples only.
  forms:
    - {units: [one_vs_all], replace: {"/ N,": "/ losses.size,", "dscores / N": "dscores / losses.size"}}

# Two classes

every-sample-counted:
  hint: >
    Every sample counts in your result, even those that are right by a wide margin. For them the maximum is 0,
    and so is its derivative.
  forms:
    - {units: [perceptron], replace: {"margins <= 0": "np.ones(N)"}}
    - {units: [hinge], replace: {"margins < 1": "np.ones(N)"}}

wrong-samples-counted:
  hint: >
    You count the samples that should add nothing, and leave out the others. Check the direction of your
    comparison.
  forms:
    - {units: [perceptron], replace: {"margins <= 0": "margins > 0"}}
    - {units: [hinge], replace: {"margins < 1": "margins > 1"}}

errors-counted:
  hint: >
    Your loss is the share of samples that are misclassified. The perceptron's loss also measures how wrong each
    of them is: use the score, not the prediction.
  forms:
    - {units: [perceptron], replace: {"-margins * active": "1.0 * active"}}
    - {units: [multiclass], replace: {"losses.sum()": "np.count_nonzero(losses)"}}

no-margin:
  hint: The margin of 1 is missing from your loss. Without it, a sample that is only just right costs nothing.
  forms:
    - {units: [hinge], replace: {"(1 - margins) * active": "np.maximum(0, -margins)"}}
    - {units: [one_vs_all], replace: {"1 + scores": "scores"}}

margin-added:
  hint: Your result has the hinge's margin of 1. The perceptron has none.
  forms:
    - {units: [perceptron], replace: {"margins <= 0": "margins < 1", "-margins * active": "(1 - margins) * active"}}
    - {units: [multiclass], replace: {"losses.sum()": "(N + losses.sum())"}}
    - {units: [multiclass], replace: {"losses.sum()": "(np.count_nonzero(losses) + losses.sum())"}}

misclassified-only:
  hint: >
    Your loss counts the misclassified samples only. With the hinge, a sample that is right by a margin of less
    than 1 adds to it too.
  forms:
    - {units: [hinge], replace: {"(1 - margins) * active": "(1 - margins) * (margins <= 0)"}}
    - units: [one_vs_all]
      replace: {"active = ": "losses[scores.argmax(axis=1) == t] = 0\nactive = "}

signed-labels:
  hint: Your formula is the one for labels of -1 and +1. Here the labels are 0 and 1.
  forms:
    - units: [logistic]
      replace:
        "-(t * log_p + (1 - t) * log_not_p)": "np.logaddexp(0, -t * scores)"
        "np.exp(log_p) - t": "-t / (1 + np.exp(t * scores))"

one-term:
  hint: Only the samples with label 1 add to your loss. The cross-entropy has a second term, for label 0.
  forms:
    - {units: [logistic], replace: {" + (1 - t) * log_not_p": ""}}

sigmoid-mirrored:
  hint: >
    Your probability falls as the score rises, so it is that of label 0. Check the sign inside the exponential.
  forms:
    - {units: [logistic], replace: {"scores = X @ w": "scores = -X @ w"}}

sigmoid-derivative-kept:
  hint: >
    Your gradient has an extra factor, the derivative of the sigmoid. With the cross-entropy, it cancels against
    the derivative of the logarithm.
  forms:
    - {units: [logistic], replace: {"np.exp(log_p) - t": "(np.exp(log_p) - t) * np.exp(log_p + log_not_p)"}}

not-the-probability:
  hint: >
    Your gradient compares the label with the raw score, or with the predicted label. It depends on the
    probability.
  forms:
    - {units: [logistic], replace: {"np.exp(log_p) - t": "scores - t"}}
    - {units: [logistic], replace: {"np.exp(log_p) - t": "(scores > 0) - t"}}

# Several classes

overwritten-entry:
  hint: >
    A correctly classified sample changes your gradient, and should not. Its predicted class and its true class
    are the same entry: the second write must add to the first, not replace it.
  forms:
    - {units: [multiclass], replace: {"t] -= 1": "t] = -1"}}
    - {units: [multiclass], replace: {"t] -= 1": "t] = -1\ndscores[rows, predicted] = 1"}}

no-accumulation:
  hint: >
    When several samples share a class, only one of them reaches the gradient. With an array as its index, `+=`
    does not add up the repeated positions.
  forms:
    - units: [multiclass]
      replace:
        "return losses": "dW = np.zeros(W.shape)\ndW[:, predicted] += X.T\ndW[:, t] -= X.T\nreturn losses"
        "X.T @ dscores": "dW"
    - units: [multiclass]
      replace:
        "return losses": |
          dW, wrong = np.zeros(W.shape), predicted != t
          dW[:, predicted[wrong]] += X[wrong].T
          dW[:, t[wrong]] -= X[wrong].T
          return losses
        "X.T @ dscores": "dW"

true-class-left-out:
  hint: >
    Your gradient corrects the rivals, but never the true class. The loss falls as the true class's score rises,
    so its column has a gradient too.
  forms:
    - {units: [multiclass], replace: {"t] -= 1": "t] = 0"}}
    - {units: [one_vs_all], replace: {"-active.sum(axis=1)": "0"}}

true-class-as-rival:
  hint: >
    The true class is counted among its own rivals in your gradient, so even a sample that is right by a wide
    margin changes it. That term of the loss is a constant.
  forms:
    - {units: [one_vs_all], replace: {"-active.sum(axis=1)": "-1 - active.sum(axis=1)"}}
    - {units: [one_vs_all], replace: {"-active.sum(axis=1)": "-1"}}

single-rival:
  hint: >
    Each sample has a single rival in your result, the best of the wrong classes. In the one-vs-all hinge, every
    wrong class within the margin counts.
  forms:
    - units: [one_vs_all]
      replace: {"active = ": "losses *= losses == losses.max(axis=1, keepdims=True)\nactive = "}

every-rival:
  hint: >
    You count every class whose score exceeds the true class's. The multi-class perceptron counts only the
    predicted class.
  forms:
    - units: [multiclass]
      replace:
        "return losses": |
          losses = np.maximum(0, scores - scores[rows, t][:, None])
          dscores = 1.0 * (losses > 0)
          dscores[rows, t] = -dscores.sum(axis=1)
          return losses

# The penalties

reg-ignored:
  hint: The result does not depend on `reg`, which multiplies both the penalty and its gradient.
  forms:
    - {units: [l1, l2], replace: {"penalty = ": "reg = 1\npenalty = "}}

mean-of-weights:
  hint: The result is divided by the number of weights. A penalty is a sum, not a mean.
  forms:
    - {units: [l1, l2], replace: {"penalty = ": "reg = reg / W.size\npenalty = "}}

bias-left-out:
  hint: The first row of the weights is left out of the penalty. In this assignment it covers every entry.
  forms:
    - {units: [l1, l2], replace: {"penalty = ": "W = W.copy()\nW[0] = 0\npenalty = "}}

matrix-norm:
  hint: >
    For a matrix, `np.linalg.norm` with `ord=1` or `ord=2` does not add up the entries: it gives the largest
    column sum, or the largest singular value.
  forms:
    - {units: [l1], replace: {"np.sum(np.abs(W))": "np.linalg.norm(W, 1)"}}
    - {units: [l2], replace: {"np.sum(W**2)": "np.linalg.norm(W, 2) ** 2"}}
    - {units: [l2], replace: {"0.5 * reg * np.sum(W**2)": "reg * np.linalg.norm(W, 2)"}}

l1-signs-lost:
  hint: >
    Your result is right for positive weights only. A negative weight must add to the penalty too, and be pulled
    up towards 0.
  forms:
    - {units: [l1], replace: {"np.abs(W)": "W", "np.sign(W)": "np.ones(W.shape)"}}
    - {units: [l1], replace: {"np.sign(W)": "(W > 0)"}}

l1-gradient-of-l2:
  hint: Your gradient grows with the weights, as the L2 penalty's does. The slope of an absolute value does not.
  forms:
    - {units: [l1], replace: {"np.sign(W)": "W"}}

l2-doubled:
  hint: >
    The result is twice what it should be. The statement's penalty has a factor of one half, which cancels the 2
    that comes from differentiating a square.
  forms:
    - {units: [l2], replace: {"0.5 * reg": "reg", "dW = reg": "dW = 2 * reg"}}

l2-halved:
  hint: The gradient is half of what it should be. Differentiating a square brings down a 2.
  forms:
    - {units: [l2], replace: {"dW = reg": "dW = 0.5 * reg"}}

l2-unsquared:
  hint: Your penalty has the statement's factor of one half, but the norm is not squared.
  forms:
    - {units: [l2], replace: {"np.sum(W**2)": "np.linalg.norm(W)"}}

# The descents

step-divided:
  hint: Your steps are divided by the number of samples. The gradient that the loss returns is already a mean.
  forms:
    - {units: &descents [full_batch, stochastic, minibatch], replace: {"* dW": "* dW / len(X)"}}
    - {units: [minibatch], replace: {"* dW": "* dW / len(batch)"}}

epoch-short:
  hint: You run one epoch too few. Check the end of your range.
  forms:
    - {units: *descents, replace: {"epochs + 1": "epochs"}}

one-update-per-epoch:
  hint: >
    The weights change once in each epoch. An epoch is a pass over all the data, with an update for each batch.
  forms:
    - {units: [stochastic], replace: {"permutation(len(X))": "permutation(len(X))[:1]"}}
    - {units: [minibatch], replace: {"range(0, len(X), batch_size)": "[0]"}}

extra-batch:
  hint: >
    When `batch_size` divides the number of samples, each epoch makes one update too many. Look for a last batch
    that is empty.
  forms:
    - {units: [minibatch], replace: {"range(0, len(X),": "range(0, len(X) + 1,"}}

decay-ignored:
  hint: The learning rate stays the same when `decay` is true.
  forms:
    - {units: *descents, replace: {"lr / k if decay else lr": "lr"}}

decay-always:
  hint: The learning rate falls even when `decay` is false.
  forms:
    - {units: *descents, replace: {"lr / k if decay else lr": "lr / k"}}

decay-compounded:
  hint: Each epoch divides the rate of the epoch before. It should divide the rate that you were given.
  forms:
    - {units: *descents, replace: {"rate = lr / k": "rate = lr = lr / k"}}

decay-per-update:
  hint: Your learning rate falls after each update. It should stay the same throughout an epoch.
  forms:
    - units: [stochastic, minibatch]
      replace: {"value, dW = ": "rate = lr / (len(history) + 1) if decay else lr\nvalue, dW = "}

history-not-filled:
  hint: The list of losses comes back empty. Each update adds its loss to it.
  forms:
    - {units: *descents, replace: {"history.append(value)": "pass"}}

history-after-update:
  hint: You record each loss after its update. The statement asks for the loss that came with the gradient.
  forms:
    - {units: *descents, replace: {"append(value)": "append(loss(X, W, t)[0])"}}

history-per-epoch:
  hint: Your list has one loss for each epoch. The statement asks for one for each update.
  forms:
    - units: [stochastic, minibatch]
      replace: {"return W, history": "return W, np.reshape(history, (epochs, -1)).mean(axis=1)"}
    - units: [stochastic, minibatch]
      replace: {"return W, history": "return W, np.reshape(history, (epochs, -1))[:, -1]"}

lost-axis:
  forms:
    - {units: [stochastic], replace: {"batch = [n]": "batch = n"}}

labels-misaligned:
  forms:
    - {units: [stochastic, minibatch], replace: {"t[batch]": "np.random.choice(t, len(batch))"}}

whole-set:
  forms:
    - {units: [stochastic, minibatch], replace: {"loss(X[batch], W, t[batch])": "loss(X, W, t)"}}

same-batch:
  forms:
    - {units: [stochastic], replace: {"batch = [n]": "batch = [0]"}}
    - {units: [minibatch], replace: {"order[start : start + batch_size]": "np.arange(batch_size)"}}

remainder-dropped:
  forms:
    - units: [minibatch]
      replace: {"np.random.permutation": "np.arange", "range(0, len(X),": "range(0, len(X) - batch_size + 1,"}
