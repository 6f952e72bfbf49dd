"""Makes this folder's rows and answers: run it here, with NumPy and scikit-learn installed."""
import json

import numpy as np
import sklearn
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

random = np.random.default_rng(1)


def patients(name, rows):
    x = np.hstack([random.normal(size=(rows, 4)).round(2), random.random((rows, 2)) < 0.3])
    y = (x @ [1, -0.7, 0.4, 0, 0.9, -0.5] - 0.6 + random.logistic(size=rows) > 0).astype(int)
    header = "age,days,drugs,visits,insulin,elective,readmitted"
    np.savetxt(name, np.column_stack([x, y]), "%g", ",", header=header, comments="")
    return x, y


train, test = patients("train.csv", 101), patients("test.csv", 43)
x, y = train


def descend(iterations, rate, penalty):
    ones, w = np.column_stack([np.ones(len(x)), x]), np.zeros(x.shape[1] + 1)
    for _ in range(iterations):
        w -= rate * (ones.T @ (1 / (1 + np.exp(-ones @ w)) - y) / len(x) + penalty * np.r_[0, w[1:]])
    return w


def optimum(penalty):
    fit = LogisticRegression(C=1 / (penalty * len(x)), solver="newton-cholesky", tol=1e-14).fit(x, y)
    return np.r_[fit.intercept_, fit.coef_[0]]


def case(flags, w, penalty, judged_on):
    labels, predicted = judged_on[1], judged_on[0] @ w[1:] + w[0] > 0
    figures = {
        "accuracy": metrics.accuracy_score(labels, predicted),
        "precision": metrics.precision_score(labels, predicted, zero_division=0),
        "recall": metrics.recall_score(labels, predicted, zero_division=0),
        "F1": metrics.f1_score(labels, predicted, zero_division=0),
        "loss": metrics.log_loss(y, 1 / (1 + np.exp(-x @ w[1:] - w[0]))) + penalty / 2 * w[1:] @ w[1:],
    }
    return {"flags": flags, "test": judged_on is test, "weights": list(w), "figures": figures}


cases = {
    "NumPy, defaults": case("", descend(100, 0.1, 0), 0, train),
    "NumPy, no steps": case("--iterations 0", descend(0, 0.1, 0), 0, test),
    "NumPy, penalised": case("--iterations 7 --rate 0.8 --lambda 0.3", descend(7, 0.8, 0.3), 0.3, test),
    "scikit-learn's optimum": case("--iterations 150 --rate 3 --lambda 0.05", optimum(0.05), 0.05, test),
}
with open("answers.json", "w") as out:
    print(json.dumps({"numpy": np.__version__, "scikit-learn": sklearn.__version__, "cases": cases}, indent=1), file=out)
