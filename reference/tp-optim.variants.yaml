# Each form is one way to write the variant: text of the unit's reference, and what replaces it.

# Conventions

lecture-momentum:
  hint: >
    Your velocity is a moving average, in which the gradient is weighted by `1 - momentum`, as in one of the
    lecture's two formulas. The published rule adds the whole gradient, which only rescales the learning rate.
  forms:
    - units: [momentum]
      replace: {"+ gradient": "+ (1 - self.momentum) * gradient"}

lecture-magnitudes:
  hint: >
    This is the lecture's form, which accumulates the gradient's absolute value and takes no root. The published
    rule, which libraries follow, accumulates its square and divides by the root.
  forms:
    - units: [adagrad, rmsprop]
      replace: {"gradient**2": "np.abs(gradient)", "np.sqrt(squares)": "squares"}
    - units: [adam]
      replace: {"gradient**2": "np.abs(gradient)", "np.sqrt(mean_square)": "mean_square"}
    - units: [adam]  # with the corrections folded into the learning rate
      replace:
        "gradient**2": "np.abs(gradient)"
        "np.sqrt(mean_square) + self.eps": "mean_square + self.eps / (1 - self.beta2 ** self.t)"

epsilon-placement:
  hint: >
    Your `eps` is added under the root, or before the bias correction, as some texts have it. The statement adds
    it last. With a tiny `eps`, the difference hardly shows.
  forms:
    - units: [adagrad, rmsprop]
      replace: {"np.sqrt(squares) + self.eps": "np.sqrt(squares + self.eps)"}
    - units: [adam]
      replace: {"np.sqrt(mean_square) + self.eps": "np.sqrt(mean_square + self.eps)"}
    - units: [adam]
      replace: {"+ self.eps": "+ self.eps / np.sqrt(1 - self.beta2 ** self.t)"}
    - units: [adam]
      replace: {"np.sqrt(mean_square) + self.eps": "np.sqrt(mean_square + self.eps / (1 - self.beta2 ** self.t))"}

fan-in-xavier:
  hint: >
    Your variance depends on `fan_in` alone, as in TP1's dense layer and many courses. Glorot and Bengio's rule
    takes both sizes of the layer into account.
  forms:
    - units: [xavier]
      replace: {"variance = 2 / (fan_in + fan_out)": "variance = 1 / fan_in"}

lecture-differences:
  hint: >
    Your differences are one-sided, as in the lecture. Their error shrinks like `h`, and that of central
    differences like its square.
  forms:
    - units: [numerical_gradient]
      replace: {"f(x - shift)) / (2 * h)": "f(x)) / h"}
    - units: [numerical_gradient]
      replace: {"f(x + shift)": "f(x)", "(2 * h)": "h"}

half-step-differences:
  hint: Your differences are central, but move each entry by half of `h` each way, where the statement moves it by `h`.
  forms:
    - units: [numerical_gradient]
      replace: {"shift[index] = h": "shift[index] = h / 2", "(2 * h)": "h"}

# Activations

upstream-ignored:
  forms:
    - units: [sigmoid, tanh, relu, leaky_relu, prelu, elu]
      replace: {"dA * derivative": "1.0 * derivative"}

derivative-skipped:
  forms:
    - units: [sigmoid, tanh, relu, leaky_relu, prelu, elu]
      replace: {"dA * derivative": "dA"}

input-for-output:
  hint: >
    The short formula for this derivative is written in terms of the activation's output. You apply it to the
    input, `H`.
  forms:
    - units: [sigmoid]
      replace: {"A * (1 - A)": "H * (1 - H)"}
    - units: [tanh]
      replace: {"A**2": "H**2"}
    - units: [elu]
      replace: {"alpha * exponential)": "H + alpha)"}

activation-twice:
  hint: The derivative is taken at `A`, and should be taken at `H`. In effect, the activation is applied twice.
  forms:
    - units: [sigmoid]
      replace: {"A * (1 - A)": "np.exp(-A) / (1 + np.exp(-A)) ** 2"}
    - units: [tanh]
      replace: {"A**2": "np.tanh(A) ** 2"}
    - units: [elu]
      replace: {"alpha * exponential)": "alpha * np.exp(np.minimum(A, 0)))"}

mirrored-sigmoid:
  hint: Your sigmoid falls from 1 to 0, where it should rise. Look at the sign in the exponential.
  forms:
    - units: [sigmoid]
      replace: {"(0, -H)": "(0, H)"}

gate-on-gradient:
  hint: >
    You choose the branch by the sign of `dA`. It is the sign of `H` that says which branch the forward pass
    took.
  forms:
    - units: [relu]
      replace: {"derivative = H > 0": "derivative = dA > 0"}
    - units: [leaky_relu, prelu]
      replace: {"np.where(H > 0, 1,": "np.where(dA > 0, 1,"}

gate-on-output:
  hint: >
    The backward pass chooses its branch by the sign of `A`. A learnt slope can be negative, and then `A` is
    positive on both sides.
  forms:
    - units: [prelu]
      replace: {"np.where(H > 0, 1,": "np.where(A > 0, 1,"}
    - units: [prelu]
      replace: {"np.where(H > 0, 1,": "np.where(A > 0, 1,", "np.minimum(H, 0)": "H * (A <= 0)"}

value-for-derivative:
  hint: You multiply `dA` by the activation itself, where the chain rule calls for its derivative.
  forms:
    - units: [sigmoid, tanh, relu, leaky_relu, prelu, elu]
      replace: {"dA * derivative": "dA * A"}

no-leak:
  hint: Where `H` is negative your gradient is zero, as with a plain ReLU. This activation is not flat there.
  forms:
    - units: [leaky_relu, prelu]
      replace: {"1, alpha)": "1, 0)"}
    - units: [elu]
      replace: {"alpha * exponential)": "0)"}

alpha-ignored:
  hint: The result is right only for the default `alpha`. Use the argument, in the value and in the gradient.
  forms:
    - units: [leaky_relu]
      replace: {"alpha * H)": "0.01 * H)", "1, alpha)": "1, 0.01)"}
    - units: [leaky_relu]
      replace: {"1, alpha)": "1, 0.01)"}
    - units: [elu]
      replace: {"alpha * (exponential - 1)": "exponential - 1", "alpha * exponential)": "exponential)"}
    - units: [elu]
      replace: {"alpha * exponential)": "exponential)"}
    - units: [elu]
      replace: {"alpha * exponential)": "A + 1)"}

elu-brackets:
  hint: Your ELU jumps at 0, where its two branches should meet. Look at what `alpha` multiplies, and at the `- 1`.
  forms:
    - units: [elu]
      replace: {"alpha * (exponential - 1)": "alpha * exponential - 1"}
    - units: [elu]
      replace: {"alpha * (exponential - 1)": "alpha * exponential"}

slope-gradient-mean:
  hint: >
    `dalpha` is N times too small. A slope is shared by the samples, whose shares add up: any mean over the batch
    is already in `dA`.
  forms:
    - units: [prelu]
      replace: {"shares.sum(": "shares.mean("}

slope-gradient-axis:
  hint: The terms of `dalpha` are right, but they are not gathered into one number for each column of `H`.
  forms:
    - units: [prelu]
      replace: {".sum(axis=0)": ".sum()"}
    - units: [prelu]
      replace: {"axis=0": "axis=1"}
    - units: [prelu]
      replace: {".sum(axis=0)": ""}

slope-gradient-unmasked:
  hint: Positive entries of `H` contribute to your `dalpha`, though the slope has no effect on them.
  forms:
    - units: [prelu]
      replace: {"np.minimum(H, 0)": "H"}
    - units: [prelu]
      replace: {"np.minimum(H, 0)": "np.maximum(H, 0)"}

slope-gradient-factor:
  hint: >
    Each term of `dalpha` lacks a factor. The chain rule gives it two: the gradient for `A`, and the rate at
    which `A` changes with the slope.
  forms:
    - units: [prelu]
      replace: {"dA * np.minimum(H, 0)": "np.minimum(H, 0)"}
    - units: [prelu]
      replace: {"np.minimum(H, 0)": "(H < 0)"}

# The numerical gradient

wrong-span:
  hint: The estimate is off by a factor of two. Divide by the distance between the two points where `f` is evaluated.
  forms:
    - units: [numerical_gradient]
      replace: {"(2 * h)": "h"}
    - units: [numerical_gradient]
      replace: {"f(x - shift)": "f(x)"}

span-brackets:
  hint: You multiply by `h` where you mean to divide by it. Python reads a division and a product from left to right.
  forms:
    - units: [numerical_gradient]
      replace: {"(2 * h)": "2 * h"}

entry-not-restored:
  hint: >
    An entry stays shifted after its turn, so the following derivatives are taken at another point. Put it back,
    or work on a copy.
  forms:
    - units: [numerical_gradient]
      replace: {"/ (2 * h)": "/ (2 * h)\nx = x - shift"}
    - units: [numerical_gradient]
      replace: {"/ (2 * h)": "/ (2 * h)\nx = x + shift"}

all-entries-shifted:
  hint: You move all the entries at once, so they all get the same number. A partial derivative moves only one.
  forms:
    - units: [numerical_gradient]
      replace: {"shift[index] = h": "shift[...] = h"}

step-ignored:
  hint: The gradient is right, but the argument `h` has no effect on it. Use it as the step.
  forms:
    - units: [numerical_gradient]
      replace: {"shift[index] = h": "shift[index] = h = 1e-5"}

# Initial weights

weights-transposed:
  hint: The lecture writes its weights with a row for each output. Here a layer computes `X @ W`, so it is the reverse.
  forms:
    - units: &initializers [xavier, he]
      replace: {"randn(fan_in, fan_out)": "randn(fan_out, fan_in)"}

repeated-weights:
  forms:
    - units: *initializers
      replace: {"randn(fan_in, fan_out)": "randn() * np.ones((fan_in, fan_out))"}
    - units: *initializers
      replace: {"randn(fan_in, fan_out)": "randn(fan_in, 1) * np.ones(fan_out)"}

same-draw:
  forms:
    - units: *initializers
      replace: {"np.random.randn": "np.random.RandomState(0).randn"}

not-centred:
  forms:
    - units: *initializers
      replace: {"np.random.randn": "np.random.rand"}

variance-as-deviation:
  hint: >
    Your standard deviation is what the variance should be. Scaling a draw scales its variance by the square of
    the factor, and numpy's `scale` is a standard deviation.
  forms:
    - units: *initializers
      replace: {"np.sqrt(variance)": "variance"}

uniform-bounds:
  hint: >
    The variance is a third of what it should be. That happens when the bound of a uniform distribution is taken
    for its standard deviation.
  forms:
    - units: *initializers
      replace: {"randn(fan_in, fan_out)": "uniform(-1, 1, (fan_in, fan_out))"}

variance-factor:
  hint: The variance follows the size of the layer, but is off by a constant factor. Look at the 2, and at what the root covers.
  forms:
    - units: *initializers
      replace: {"variance = 2 /": "variance = 1 /"}
    - units: *initializers
      replace: {"variance = 2 /": "variance = 4 /"}
    - units: *initializers
      replace: {"variance = 2 /": "variance = 6 /"}

wrong-fan:
  hint: The variance depends on the wrong size of the layer. Compare the use of `fan_in` and `fan_out` with the statement.
  forms:
    - units: [xavier]
      replace: {"variance = 2 / (fan_in + fan_out)": "variance = 1 / fan_out"}
    - units: [xavier]
      replace: {"variance = 2 / (fan_in + fan_out)": "variance = 2 / fan_in"}
    - units: [he]
      replace: {"variance = 2 / fan_in": "variance = 2 / fan_out"}
    - units: [he]
      replace: {"variance = 2 / fan_in": "variance = 2 / (fan_in + fan_out)"}
    - units: [he]
      replace: {"variance = 2 / fan_in": "variance = 4 / (fan_in + fan_out)"}

fixed-scale:
  hint: The variance is the same for every layer. It must shrink as the layer grows, since a neuron adds up more terms.
  forms:
    - units: *initializers
      replace: {"np.sqrt(variance)": "0.01"}
    - units: *initializers
      replace: {"np.sqrt(variance)": "1"}

# Optimizers

state-not-kept:
  forms:
    - units: [momentum]
      replace: {"self.velocity[name] = velocity": "pass"}
    - units: [adagrad, rmsprop]
      replace: {"self.squares[name] = squares": "pass"}
    - units: [adam]
      replace: {"self.velocity[name], self.squares[name] = velocity, squares": "pass"}

state-shared:
  hint: One parameter alone is right, but several share one memory. Each name needs its own.
  forms:
    - units: [momentum]
      replace: {".get(name,": ".get('all',", "self.velocity[name]": "self.velocity['all']"}
    - units: [adagrad, rmsprop]
      replace: {".get(name,": ".get('all',", "self.squares[name]": "self.squares['all']"}
    - units: [adam]
      replace:
        "velocity.get(name,": "velocity.get('all',"
        "squares.get(name,": "squares.get('all',"
        "self.velocity[name], self.squares[name]": "self.velocity['all'], self.squares['all']"

one-parameter-only:
  hint: Only one of the parameters is updated. Look at what is indented under your loop, and what is not.
  forms:
    - units: &optimizers [momentum, adagrad, rmsprop, adam]
      replace: {"in grads.items()": "in list(grads.items())[:1]"}
    - units: *optimizers
      replace: {"in grads.items()": "in list(grads.items())[-1:]"}

settings-ignored:
  hint: The rule is right for the default settings only. Use those that the constructor stores on `self`.
  forms:
    - units: [momentum]
      replace: {"updated = {}": "updated, self.momentum = {}, 0.9"}
    - units: [rmsprop]
      replace: {"updated = {}": "updated, self.decay = {}, 0.99"}
    - units: [rmsprop]
      replace: {"updated = {}": "updated, self.decay = {}, 0.9"}
    - units: [adam]
      replace: {"updated = {}": "updated, self.beta1, self.beta2 = {}, 0.9, 0.999"}
    - units: [adam]
      replace: {"updated = {}": "updated, self.beta1, self.beta2 = {}, 0.9, 0.99"}

stale-velocity:
  hint: Each step uses the velocity of the step before. Bring the velocity up to date first, then move.
  forms:
    - units: [momentum]
      replace:
        "self.velocity[name] = velocity": "self.velocity[name], velocity = velocity, self.velocity.get(name, 0)"

nesterov:
  hint: >
    The gradient counts twice in your step: in the velocity, and again on its own. That is Nesterov's momentum,
    where the statement moves along the velocity alone.
  forms:
    - units: [momentum]
      replace: {"self.lr * velocity": "self.lr * (self.momentum * velocity + gradient)"}

learning-rate-twice:
  hint: The learning rate is applied twice. It belongs in the velocity or in the update, and not in both.
  forms:
    - units: [momentum]
      replace: {"self.lr * velocity": "self.lr**2 * velocity"}

average-reversed:
  hint: The two weights of the moving average are swapped. The setting is the share that the past keeps.
  forms:
    - units: [momentum]
      replace: {"self.momentum * self": "(1 - self.momentum) * self", "+ gradient": "+ self.momentum * gradient"}
    - units: [rmsprop]
      replace: {"(1 - self.decay)": "self.decay", "self.decay * self": "(1 - self.decay) * self"}
    - units: [adam]
      replace:
        "(1 - self.beta1) *": "self.beta1 *"
        "self.beta1 * self": "(1 - self.beta1) * self"
        "(1 - self.beta2) *": "self.beta2 *"
        "self.beta2 * self": "(1 - self.beta2) * self"

not-an-average:
  hint: The past and the new gradient are not weighted as in a moving average, whose two weights add up to 1.
  forms:
    - units: [rmsprop]
      replace: {"(1 - self.decay) * ": ""}
    - units: [rmsprop]
      replace: {"self.decay * self": "self"}
    - units: [rmsprop]
      replace: {"self.decay * self": "self", "(1 - self.decay) * ": ""}
    - units: [rmsprop]  # `+=` in place of `=`
      replace: {"self.decay * self": "(1 + self.decay) * self"}
    - units: [adam]
      replace: {"(1 - self.beta1) * ": ""}

root-forgotten:
  hint: You accumulate squares and divide by them as they are. The denominator should be on the scale of a gradient.
  forms:
    - units: [adagrad, rmsprop]
      replace: {"np.sqrt(squares)": "squares"}
    - units: [adam]
      replace: {"np.sqrt(mean_square)": "mean_square"}

root-of-magnitudes:
  hint: >
    You accumulate absolute values, as the lecture does, and take a root, as the published rule does. The root
    is only there to undo a square.
  forms:
    - units: &adaptive [adagrad, rmsprop, adam]
      replace: {"gradient**2": "np.abs(gradient)"}

signed-gradients:
  hint: The denominator accumulates gradients with their signs, so it can be negative. It should measure their size.
  forms:
    - units: *adaptive
      replace: {"gradient**2": "gradient"}

one-scale-for-all:
  hint: You reduce the squared gradients to one number for the whole array. Each entry needs a scale of its own.
  forms:
    - units: *adaptive
      replace: {"gradient**2": "np.sum(gradient**2)"}
    - units: *adaptive
      replace: {"gradient**2": "np.mean(gradient**2)"}

no-epsilon:
  hint: Where the gradient has been zero so far, you divide zero by zero. `eps` is missing from the denominator.
  forms:
    - units: *adaptive
      replace: {" + self.eps": ""}

epsilon-ignored:
  hint: Your denominator has a guard of its own, and the setting `eps` has no effect. Use `self.eps`.
  forms:
    - units: *adaptive
      replace: {"self.eps": "1e-8"}

no-bias-correction:
  hint: >
    Both moving averages start at zero, so they are too small during the first steps. Adam corrects each of
    them for that, and at least one correction is missing.
  forms:
    - units: [adam]
      replace: {" / (1 - self.beta1**self.t)": "", " / (1 - self.beta2**self.t)": ""}
    - units: [adam]
      replace: {" / (1 - self.beta1**self.t)": ""}
    - units: [adam]
      replace: {" / (1 - self.beta2**self.t)": ""}

correction-stored:
  hint: >
    The corrected averages are carried into the next step, so the corrections pile up. The lecture gives both the
    same letter, but only the uncorrected ones are kept.
  forms:
    - units: [adam]
      replace:
        "updated[name] =": "self.velocity[name], self.squares[name] = direction, mean_square\nupdated[name] ="

step-count:
  hint: The bias correction uses the wrong `t`. It is 1 during the first call to `step`, and grows by 1 with each call.
  forms:
    - units: [adam]
      replace: {"self.t += 1": "self.t = 1"}
    - units: [adam]
      replace: {"self.t += 1": "self.t = max(self.t, 1) + 1"}
    - units: [adam]
      replace: {"self.t += 1": "self.t = getattr(self, 'calls', 0)\nself.calls = self.t + 1"}

count-per-parameter:
  hint: One parameter alone is right, but with several `t` runs too fast. It counts calls to `step`, not parameters.
  forms:
    - units: [adam]
      replace: {"self.t += 1": "pass", "direction = ": "self.t += 1\ndirection = "}
