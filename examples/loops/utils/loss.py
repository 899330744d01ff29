import numpy as np


def penalised(loss, dW, W, reg):
    return loss + 0.5 * reg * np.sum(W * W), dW + reg * W


def softmax_ce_naive_forward_backward(X, W, y, reg):
    N, C = X.shape[0], W.shape[1]
    loss, dW = 0.0, np.zeros_like(W)
    for i in range(N):
        s = X[i].dot(W)
        p = np.exp(s - np.max(s))
        p /= np.sum(p)
        loss -= np.log(p[y[i]])
        for c in range(C):
            dW[:, c] += (p[c] - (c == y[i])) * X[i]
    return penalised(loss / N, dW / N, W, reg)


def softmax_ce_forward_backward(X, W, y, reg):
    N, C = X.shape[0], W.shape[1]
    S = X.dot(W)
    P = np.exp(S - np.max(S, axis=1)[:, None])
    P /= np.sum(P, axis=1)[:, None]
    loss = -np.mean(np.log(P[range(N), y]))
    dW = np.zeros_like(W)
    for i in range(N):
        dW += np.outer(X[i], P[i] - np.eye(C)[y[i]]) / N
    return penalised(loss, dW, W, reg)


def hinge_naive_forward_backward(X, W, y, reg):
    return hinge_forward_backward(X, W, y, reg)


def hinge_forward_backward(X, W, y, reg):
    N, C = X.shape[0], W.shape[1]
    S = X.dot(W)
    loss = np.mean(1 + np.max(S, axis=1) - S[range(N), y])
    dW = X.T.dot(np.eye(C)[np.argmax(S, axis=1)] - np.eye(C)[y]) / N
    return penalised(loss, dW, W, reg)
