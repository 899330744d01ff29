"""PyTorch: autograd functions, modules and a training loop. The checks are in the modules beside this one."""

from grader import contracts
from grader.checks import Assignment

from . import functions, modules, network

BATCH_NORM = ("torch.nn.functional.batch_norm", "torch.batch_norm", "torch.native_batch_norm")
ATTENTION = ("torch.nn.functional.scaled_dot_product_attention", "torch.nn.functional.multi_head_attention_forward")

assignment = Assignment("PyTorch: functions, modules and a training loop")
unit = assignment.unit

mse = unit("mse_function", "Squared loss, as a Function", "tp1.py:MSE")
linear = unit("linear_function", "Affine map, as a Function", "tp1.py:Linear")
batch_norm = unit("batch_norm", "Batch normalisation", "normalisation.py:BatchNormalisation", forbid=BATCH_NORM)
block = unit("basic_block", "Residual block", "residual.py:BasicBlock")
attention = unit("attention", "Self-attention", "attention.py:SelfAttention", forbid=ATTENTION)
loop = unit("training_loop", "Training loop", "training.py:train_classifier")
digits = unit("digits", "Handwritten digits", uses=[mse, linear, batch_norm, block, loop], torch=True)

functions.check_mse(mse)
functions.check_linear(linear)
modules.check_batch_norm(batch_norm)
modules.check_block(block)
modules.check_attention(attention)
contracts.torch_loop(
    loop,
    run=lambda train, *given: train(*given),
    returns=("losses", "accuracies"),
    checks={"losses": {"requires": ["loss"]}},  # the mean of a wrong loss can be right by chance
)
network.check_digits(digits, [mse, linear], [batch_norm, block, loop])
