"""A plain AdaBoost that takes any stump better than chance, and can be given faults."""

import numpy as np


def textbook_update(weights, y, h, alpha):
    return weights * np.exp(-alpha * y * h)


def is_large(X):
    return len(X) > 72


def sides(X, query, random):
    """Who goes left at every split, or for a large table at two of each feature's, drawn afresh."""
    both, found = np.vstack([X, query]), []
    for column, asked in zip(X.T, both.T, strict=True):
        cuts = column[column < column.max()]
        cuts = random.choice(cuts, 2) if is_large(X) and len(cuts) else np.unique(cuts)
        found += [asked <= cut for cut in cuts]
    return np.reshape(found, (len(found), len(both))).astype(bool)


def summed(weights, X):
    """Over a large table, as a plain loop does."""
    return weights.cumsum()[-1] if is_large(X) and len(weights) else weights.sum()


def stumps(X, query, random):
    """The splits with a different label on each side, as their votes on X and on the query."""
    votes = sides(X, query, random) * 2 - 1
    return np.hsplit(np.vstack([votes, -votes]).astype(X.dtype), [len(X)])


def adaboost(
    X,
    y,
    rounds,
    query,
    *,
    update=textbook_update,
    factor=1,
    perfect=np.inf,
    oracle_at=None,
    best=False,
    chance=0.5,
    start=lambda y: np.full(len(y), 1 / len(y), y.dtype),
):
    """The α of a learner without error is `perfect`. Round `oracle_at` looks for such a one."""
    y, random = y.astype(X.dtype), np.random.default_rng(len(y))
    weights, votes, errors, alphas = start(y), [], [], []
    while len(votes) < rounds and 0 not in errors:
        if is_large(X) or not votes:
            on_rows, on_query = stumps(X, query, random)
        every = (on_rows != y) @ weights
        weak = np.flatnonzero(every < chance)
        if not len(weak):
            break
        chosen = every.argmin() if best else random.choice(weak)
        h, vote = on_rows[chosen], on_query[chosen]
        if len(votes) == oracle_at and not is_large(X) and len(np.unique(X, axis=0)) == len(X):
            h, vote = y, y[(query[:, None] == X).all(axis=2).argmax(axis=1)]
        error = summed(weights[h != y], X)
        alpha = np.log((1 - error) / error) / 2 if error else perfect
        votes, errors, alphas = [*votes, vote], [*errors, error], [*alphas, factor * alpha]
        weights = update(weights, y, h, alpha)
        weights = weights / weights.sum()
    votes = np.reshape(votes, (len(votes), len(query))).astype(X.dtype)
    decision = np.array(alphas, X.dtype) @ votes
    leaning = votes[-1] if 0 in errors else decision
    plus = (1 + leaning / (1 + np.abs(leaning))) / 2
    return {
        "votes": votes,
        "errors": np.array(errors),
        "alphas": np.array(alphas),
        "decision": decision,
        "labels": np.where(leaning >= 0, 1, -1),
        "probabilities": np.column_stack([1 - plus, plus]),
    }


def edited(solver=adaboost, **edits):
    """The solver with `name=edit(answer)` for some outputs."""

    def implementation(X, y, rounds, query):
        answer = solver(X, y, rounds, query)
        return answer | {name: edit(answer) for name, edit in edits.items()}

    return implementation


def labelled(lefts, y, weights):
    """Each split with every pair of classes, or for a large table with its sides' modes."""
    K, found = y.max() + 1, []
    for left in lefts:
        modes = [np.bincount(y, weights * own[: len(y)]).argmax() for own in (~left, left)]
        found += [np.where(~left, *pair) for pair in ([modes] if is_large(y) else np.ndindex(K, K))]
    return np.reshape(found, (len(found), lefts.shape[1])).astype(int)


def samme(
    X,
    y,
    rounds,
    query,
    *,
    say=lambda error, K: np.log((1 - error) * (K - 1) / error),
    update=lambda alpha, wrong: np.exp(alpha * wrong),
    chance=lambda K: (K - 1) / K,
    sharpness=lambda alphas, K: 1,
    perfect=1,
    oracle_at=None,
    best=False,
    start=None,
):
    """The same for K classes. Its stumps give each side any class."""
    K, both, random = int(y.max()) + 1, np.vstack([X, query]), np.random.default_rng(len(y))
    weights, votes, errors, alphas = np.full(len(y), 1 / len(y), X.dtype), [], [], []
    weights = weights if start is None else start / start.sum()
    while len(votes) < rounds and 0 not in errors:
        if is_large(X) or not votes:
            learners = labelled(sides(X, query, random), y, weights)
        every = (learners[:, : len(y)] != y) @ weights
        weak = np.flatnonzero(every < chance(K))
        if not len(weak):
            break
        h = learners[every.argmin() if best else random.choice(weak)]
        if len(votes) == oracle_at and not is_large(X) and len(np.unique(X, axis=0)) == len(X):
            h = y[(both[:, None] == X).all(axis=2).argmax(axis=1)]
        wrong = h[: len(y)] != y
        error = summed(weights[wrong], X)
        alpha = X.dtype.type(say(error, K) if error else perfect)
        votes, errors, alphas = [*votes, h[len(y) :]], [*errors, error], [*alphas, alpha]
        weights = weights * update(alpha, wrong)
        weights = weights / weights.sum()
    votes, alphas = np.reshape(votes, (len(votes), len(query))), np.array(alphas, X.dtype)
    chosen = (votes[:, :, None] == np.arange(K)).astype(X.dtype)
    scores = chosen[-1] if 0 in errors else np.tensordot(alphas, chosen, 1)
    powers = scores * (sharpness(alphas, K) if scores.any() and 0 not in errors else 1)
    raised = np.exp(powers - powers.max(axis=1, keepdims=True))
    return {
        "votes": votes,
        "errors": np.array(errors),
        "alphas": alphas,
        "labels": K - 1 - scores[:, ::-1].argmax(axis=1),
        "probabilities": raised / raised.sum(axis=1, keepdims=True),
    }
