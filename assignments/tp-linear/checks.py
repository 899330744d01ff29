"""Linear classifiers: losses, penalties and gradient descent. The checks are in the modules beside this one."""

from grader.checks import Assignment

from . import descents, losses, penalties, training

PERCEPTRON = "two_classes.py:binary_perceptron_loss"
HINGE = "two_classes.py:binary_hinge_loss"
LOGISTIC = "two_classes.py:logistic_regression_loss"
MULTICLASS = "many_classes.py:multiclass_perceptron_loss"
ONE_VS_ALL = "many_classes.py:one_vs_all_hinge_loss"
L1, L2 = "penalties.py:l1_weight_penalty", "penalties.py:l2_weight_penalty"
FULL_BATCH = "fitting.py:fit_full_batch"
STOCHASTIC = "fitting.py:fit_stochastic"
MINIBATCH = "fitting.py:fit_minibatch"
DESCENTS = [FULL_BATCH, STOCHASTIC, MINIBATCH]

assignment = Assignment("Linear classifiers: losses, penalties and gradient descent")
unit = assignment.unit

perceptron = unit("perceptron", "Perceptron, two classes", PERCEPTRON)
hinge = unit("hinge", "Hinge loss, two classes", HINGE)
logistic = unit("logistic", "Logistic regression", LOGISTIC)
multiclass = unit("multiclass", "Multi-class perceptron", MULTICLASS)
one_vs_all = unit("one_vs_all", "One-vs-all hinge loss", ONE_VS_ALL)
l1 = unit("l1", "L1 penalty", L1)
l2 = unit("l2", "L2 penalty", L2)
full_batch = unit("full_batch", "Batch descent", FULL_BATCH)
stochastic = unit("stochastic", "Stochastic descent", STOCHASTIC)
minibatch = unit("minibatch", "Mini-batch descent", MINIBATCH)
plane = unit("plane", "Decision boundaries", uses=[PERCEPTRON, HINGE, LOGISTIC, MULTICLASS, *DESCENTS])
digits = unit("digits", "Handwritten digits", uses=[HINGE, MULTICLASS, ONE_VS_ALL, L1, L2, MINIBATCH])

losses.check_with_margin(perceptron, losses.TWO_CLASSES)
losses.check_with_margin(hinge, losses.TWO_CLASSES)
losses.check_logistic(logistic)
losses.check_with_margin(multiclass, losses.MANY_CLASSES)
losses.check_with_margin(one_vs_all, losses.MANY_CLASSES)
penalties.check_penalty(l1)
penalties.check_zero_weights(l1)
penalties.check_penalty(l2)
descents.check_full_batch(full_batch)
descents.check_stochastic(stochastic)
descents.check_minibatch(minibatch)
training.check_plane(plane, assignment.units)
training.check_digits(digits, assignment.units)
