# Each form is one way to write the variant: text of the unit's reference, and what replaces it.

# Dropout. Its masks cannot be compared with a variant's, so the judges name these themselves.

plain-dropout:
  hint: >
    This is how plain dropout scales: not at all in training, and down at test time. The statement asks for
    inverted dropout, which makes up for the dropped entries during training and does nothing at test time.
  forms:
    - units: [dropout_forward]
      replace:
        "kept / (1 - self.drop_rate)": "kept"
        'if mode == "test":': "if mode == 'test':\n    X = X * (1 - self.drop_rate)"
    - units: [dropout_forward]
      replace: {"kept / (1 - self.drop_rate)": "kept"}

keep-and-drop-swapped:
  forms:
    - {units: [dropout_forward], replace: {">= self.drop_rate": "< self.drop_rate"}}
    - {units: [dropout_forward], replace: {"(1 - self.drop_rate)": "self.drop_rate"}}
    - units: [dropout_forward]
      replace: {">= self.drop_rate": "< self.drop_rate", "(1 - self.drop_rate)": "self.drop_rate"}

scaled-down:
  forms:
    - {units: [dropout_forward], replace: {"kept / (": "kept * ("}}
    - {units: [dropout_backward], replace: {"dA * self.cache": "dA * (self.cache > 0) * (1 - self.drop_rate)"}}

scaled-twice:
  forms:
    - {units: [dropout_forward], replace: {"X * self.cache": "X * self.cache / (1 - self.drop_rate)"}}
    - {units: [dropout_backward], replace: {"dA * self.cache": "dA * self.cache / (1 - self.drop_rate)"}}

same-mask:
  forms:
    - {units: [dropout_forward], replace: {"np.random.random if": "np.random.default_rng(1).random if"}}

shared-mask:
  forms:
    - {units: [dropout_forward], replace: {"uniform(X.shape)": "uniform(X.shape[1:])"}}
    - {units: [dropout_forward], replace: {"uniform(X.shape)": "uniform(X.shape[:2] + (1,) * (X.ndim - 2))"}}

test-mode-ignored:
  forms:
    - {units: [dropout_forward, dropout_backward], replace: {'mode == "test"': "False"}}

seed-ignored:
  forms:
    - {units: [dropout_forward], replace: {"if seed is None": "if True"}}

seed-zero-ignored:
  forms:
    - {units: [dropout_forward], replace: {"if seed is None": "if not seed"}}

other-mask:
  forms:
    - units: [dropout_backward]
      replace: {"self.cache": "(np.random.random(dA.shape) >= self.drop_rate) / (1 - self.drop_rate)"}

mask-not-applied:
  forms:
    - {units: [dropout_backward], replace: {"dA * self.cache": "dA / (1 - self.drop_rate)"}}

gradient-not-scaled:
  forms:
    - {units: [dropout_backward], replace: {"self.cache": "(self.cache > 0)"}}

# Windows, in both layers

stride-ignored:
  hint: Your windows move by one pixel, whatever the stride. The stride sets where each of them starts.
  forms:
    - units: &windowed [conv_forward, conv_backward, maxpool_forward, maxpool_backward]
      replace: {"i * stride_h, j * stride_w": "i, j"}
    - units: [conv_forward, maxpool_forward]
      replace: {"= self.stride": "= 1, 1"}

stride-pair-misread:
  hint: >
    This goes wrong when the two strides differ. The first of the pair is for the rows, and the second for the
    columns.
  forms:
    - {units: *windowed, replace: {"= self.stride": "= self.stride[::-1]"}}
    - {units: *windowed, replace: {"= self.stride": "= self.stride[0], self.stride[0]"}}

square-assumed:
  hint: This is right for square images only. Look for a height that is used where the width belongs.
  forms:
    - {units: [conv_forward], replace: {"(padded_width - FW)": "(padded_height - FW)"}}
    - {units: [maxpool_forward], replace: {"(width - pool_w)": "(height - pool_w)"}}

lost-axis:
  hint: >
    An axis of length 1 is lost, so a batch of one sample goes wrong. Look for a `squeeze`, and keep the
    shapes that the statement gives.
  forms:
    - {units: [conv_forward], replace: {'["forward"](H)': '["forward"](H).squeeze()'}}
    - {units: [maxpool_forward], replace: {"return A": "return A.squeeze()"}}

# Convolution

flipped-filter:
  hint: >
    Your filter is turned by half a turn, as in the convolution of signal processing. In a network, it is laid
    on the window as it is.
  forms:
    - {units: [conv_forward, conv_backward], replace: {"* self.W[f]": "* self.W[f, :, ::-1, ::-1]"}}

no-bias:
  hint: The output does not depend on the bias.
  forms:
    - {units: [conv_forward], replace: {" + self.b[f]": ""}}

bias-repeated:
  hint: The bias is added several times to each output. It belongs outside the sum over the window.
  forms:
    - {units: [conv_forward], replace: {").sum() + self.b[f]": " + self.b[f]).sum()"}}
    - {units: [conv_forward], replace: {"+ self.b[f]": "+ len(window) * self.b[f]"}}

no-activation:
  hint: The output is the pre-activation. The layer's activation function is never applied to it.
  forms:
    - {units: [conv_forward], replace: {'self.activation["forward"](H)': "H"}}

padding-ignored:
  hint: The output is that of a layer with no padding. The windows slide over the padded images.
  forms:
    - {units: [conv_forward], replace: {"= self.pad": "= 0, 0"}}

padding-pair-misread:
  hint: >
    This goes wrong when the two paddings differ. The first of the pair goes above and below the image, and the
    second to its left and right.
  forms:
    - {units: &conv [conv_forward, conv_backward], replace: {"= self.pad": "= self.pad[::-1]"}}
    - {units: *conv, replace: {"= self.pad": "= self.pad[0], self.pad[0]"}}
    - {units: [conv_forward], replace: {"(pad_h, pad_h), (pad_w, pad_w)": "self.pad, self.pad"}}
    - units: [conv_forward]
      replace:
        "(pad_h, pad_h), (pad_w, pad_w)": "self.pad, self.pad"
        "N, _, padded_height, padded_width = padded.shape": "N, _, padded_height, padded_width = np.add(X.shape, (0, 0, 2 * pad_h, 2 * pad_w))"

dx-not-cropped:
  hint: You return the gradient for the padded images. The layer's input is the images without their border.
  forms:
    - units: [conv_backward]
      replace: {"[:, :, pad_h : padded_height - pad_h, pad_w : padded_width - pad_w]": ""}

dx-cropped-wrongly:
  hint: >
    `dX` is cut from the wrong part of the padded gradient. The border lies on all four sides of the image.
  forms:
    - units: [conv_backward]
      replace:
        "pad_h : padded_height - pad_h, pad_w : padded_width - pad_w": ": padded_height - 2 * pad_h, : padded_width - 2 * pad_w"
    - units: [conv_backward]
      replace: {"padded_height - pad_h": "", "padded_width - pad_w": ""}

empty-crop:
  hint: "`dX` is empty when a padding is 0. In a slice, `-0` is the start of the axis, not its end."
  forms:
    - {units: [conv_backward], replace: {"padded_height - pad_h": "-pad_h", "padded_width - pad_w": "-pad_w"}}

shares-overwritten:
  hint: >
    Only the last window's share of this gradient is left. A weight, a bias or a pixel serves several outputs,
    and gets a share from each.
  forms:
    - {units: [conv_backward], replace: {"dW[f] +=": "dW[f] ="}}
    - {units: [conv_backward], replace: {"dpadded[window] +=": "dpadded[window] ="}}
    - {units: [conv_backward], replace: {"dH.sum(axis=(0, 2, 3))": "dH[-1, :, -1, -1]"}}

gradient-left-zero:
  hint: The gradient of the data term is zero everywhere. It is not written yet, or is never added to the result.
  forms:
    - {units: [conv_backward], replace: {"= dW +": "= 0 * dW +"}}
    - {units: [conv_backward], replace: {"return dpadded": "return 0 * dpadded"}}

bias-gradient-not-set:
  hint: "`self.db` still holds its first value, 0. The backward pass must store the gradient of the bias too."
  forms:
    - {units: [conv_backward], replace: {"self.db = ": "db = "}}

activation-derivative-skipped:
  hint: >
    This gradient is right without an activation, but ignores ReLU. Every gradient of the layer passes back
    through the activation first, the one for the input too.
  forms:
    - {units: [conv_backward], replace: {'dA * self.activation["backward"](H)': "dA"}}
    - {units: [conv_backward], replace: {"dH.sum(": "dA.sum("}}
    - {units: [conv_backward], replace: {"dH[n, f, i, j] * self.W": "dA[n, f, i, j] * self.W"}}

activation-derivative-misapplied:
  hint: >
    The activation's derivative is taken at the wrong point, or used in the wrong way. It depends on the
    pre-activation, and the chain rule multiplies the incoming gradient by it.
  forms:
    - {units: [conv_backward], replace: {'["backward"](H)': '["backward"](dA)'}}
    - {units: [conv_backward], replace: {'["backward"](H)': '["forward"](H)'}}
    - {units: [conv_backward], replace: {'dA * self.activation["backward"](H)': 'self.activation["forward"](dA)'}}

# The L2 penalty

l2-without-biases:
  hint: The biases are left out of the penalty. In this course it covers every parameter.
  forms:
    - {units: [conv_backward], replace: {" + self.reg * self.b": ""}}

l2-doubled:
  hint: >
    The penalty's share is twice what it should be. The statement's penalty has a factor of one half, which
    cancels the 2 that comes from differentiating a square.

l2-halved:
  hint: The penalty's gradient is half of what it should be. Differentiating a square brings down a 2.

l2-repeated:
  hint: The penalty's gradient is added at each turn of a loop. The loss holds the penalty once.
  forms:
    - units: [conv_backward]
      replace: {"reg * self.W": "reg * self.W * len(dA)", "reg * self.b": "reg * self.b * len(dA)"}
    - units: [conv_backward]
      replace: {"reg * self.W": "reg * self.W * dA[:, 0].size", "reg * self.b": "reg * self.b * dA[:, 0].size"}

# Max-pooling

stride-is-window:
  hint: Your windows always lie edge to edge. They move by the stride, which may differ from their size.
  forms:
    - {units: [maxpool_forward, maxpool_backward], replace: {"= self.stride": "= self.pooling"}}

channels-mixed:
  hint: You take the maximum over several channels or samples at once. Each has its own maximum.
  forms:
    - {units: [maxpool_forward], replace: {"X[n, c, top": "X[n, :, top"}}
    - {units: [maxpool_forward], replace: {"X[n, c, top": "X[:, c, top"}}

maximum-from-zero:
  hint: A window of negative entries is treated as if its maximum were 0. Look at where your search starts.
  forms:
    - {units: [maxpool_forward], replace: {".max()": ".max(initial=0)"}}

overlap-overwritten:
  hint: >
    Where windows overlap, a later one replaces the gradient that an earlier one left. An entry that is the
    maximum of several windows gets a share from each.
  forms:
    - {units: [maxpool_backward], replace: {"+= dA": "= dA"}}
    - units: [maxpool_backward]
      replace:
        "dX[n, c, top + row, left + column] +=": "dX[n, c, top : top + pool_h, left : left + pool_w] = (window == window.max()) *"

gradient-spread:
  hint: Every entry of a window gets some of its gradient. Only the maximum has an effect on the output.
  forms:
    - units: [maxpool_backward]
      replace: {"top + row, left + column": "top : top + pool_h, left : left + pool_w"}
    - units: [maxpool_backward]
      replace: {"top + row, left + column] +=": "top : top + pool_h, left : left + pool_w] += 1 / window.size *"}

window-offset-lost:
  hint: >
    All the gradients land in the top left corner of the image. A position within a window is not yet a
    position within the image.
  forms:
    - {units: [maxpool_backward], replace: {"top + row, left + column": "row, column"}}

incoming-gradient-ignored:
  hint: The right entries are found, but what they get does not depend on `dA`. Apply the chain rule.
  forms:
    - {units: [maxpool_backward], replace: {"+= dA[n, c, i, j]": "+= 1"}}
    - {units: [maxpool_backward], replace: {"+= dA[n, c, i, j]": "+= window.max()"}}

# The networks

softmax-before-loss:
  forms:
    - {units: [torch_port], replace: {"initialised(stack, ": "initialised(stack.append(nn.Softmax(dim=1)), "}}
    - {units: [yournet], replace: {"self.classifier(self.features(x))": "self.classifier(self.features(x)).softmax(dim=1)"}}

no-skip:
  forms:
    - {units: [residual_block], replace: {"self.shortcut(x) + ": ""}}

added-not-concatenated:
  forms:
    - units: [dense_block]
      replace:
        "x = torch.cat([x, self.first(x)], dim=1)": "x = (x + self.first(x)).repeat(1, 2, 1, 1)"
        "torch.cat([x, self.second(x)], dim=1)": "self.second(x).repeat(1, 3, 1, 1) + x[:, :32].repeat(1, 3, 1, 1)"
