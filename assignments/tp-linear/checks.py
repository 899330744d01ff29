"""Linear classifiers: losses, penalties and gradient descent. The checks are in the modules beside this one."""

from grader.checks import Assignment

from . import descents, losses, training

assignment = Assignment("Linear classifiers: losses, penalties and gradient descent")
unit = assignment.unit

perceptron = unit("perceptron", "Perceptron, two classes", "two_classes.py:binary_perceptron_loss")
hinge = unit("hinge", "Hinge loss, two classes", "two_classes.py:binary_hinge_loss")
logistic = unit("logistic", "Logistic regression", "two_classes.py:logistic_regression_loss")
multiclass = unit("multiclass", "Multi-class perceptron", "many_classes.py:multiclass_perceptron_loss")
one_vs_all = unit("one_vs_all", "One-vs-all hinge loss", "many_classes.py:one_vs_all_hinge_loss")
l1 = unit("l1", "L1 penalty", "penalties.py:l1_weight_penalty")
l2 = unit("l2", "L2 penalty", "penalties.py:l2_weight_penalty")
full_batch = unit("full_batch", "Batch descent", "fitting.py:fit_full_batch")
stochastic = unit("stochastic", "Stochastic descent", "fitting.py:fit_stochastic")
minibatch = unit("minibatch", "Mini-batch descent", "fitting.py:fit_minibatch")
loops = [full_batch, stochastic, minibatch]
plane = unit("plane", "Decision boundaries", uses=[perceptron, hinge, logistic, multiclass, *loops])
digits = unit("digits", "Handwritten digits", uses=[hinge, multiclass, one_vs_all, l1, l2, minibatch])

losses.check_with_margin(perceptron)
losses.check_with_margin(hinge)
losses.check_logistic(logistic)
losses.check_many_classes(multiclass)
losses.check_many_classes(one_vs_all)
losses.check_penalty(l1, has_kink=True)
losses.check_penalty(l2)
descents.check_full_batch(full_batch)
descents.check_stochastic(stochastic)
descents.check_minibatch(minibatch)
training.check_plane(plane, assignment.units)
training.check_digits(digits, assignment.units)
