import numpy as np


def cross_entropy_loss(scores, t, reg, model_params):
    N, C = scores.shape
    P = np.exp(scores - np.max(scores, axis=1)[:, None])
    P /= np.sum(P, axis=1)[:, None]
    loss = -np.mean(np.log(P[range(N), t]))
    for layer in model_params.values():
        loss += 0.5 * reg * (np.sum(layer["W"] ** 2) + np.sum(layer["b"] ** 2))
    return loss, (P - np.eye(C)[t]) / N, P
