"""Pairs that reach one result by two routes: batches, targets, fits, threads and methods."""

from dataclasses import replace
from functools import partial

from mlcanon.conformance.relations.calls import Call
from mlcanon.conformance.relations.pairs.pair import Checks, Pair
from mlcanon.conformance.relations.trials import Output, Trial

_PICKLED = "import pickle\nmodel = pickle.loads(pickle.dumps(model))"
_INEXACT = r"(n_|max_)?(iter|epochs|steps)|(learning_)?rate|lr|eta0?|step_size|batch_size"


def _batch(queries: str, back: str, trial: Trial) -> Pair | None:
    def ask(template: str, output: Output, source: str) -> str | None:
        return template.format(source) if output.per == "query" else None

    got = trial.call({"Q": queries}, ask=partial(ask, back))
    return (
        Pair(trial.call(), got, same_draws=not trial.draws, is_one_model=True)
        if got.asked
        else None
    )


def _targets_of_metric(trial: Trial) -> Pair | None:
    if not trial.model.has("multioutput", "raw_values") or trial.case.data["y"].ndim < 2:
        return None
    spelt = trial.each("{}[:, k]", "y", "p")
    return Pair(trial.call(spelt, ask=lambda _, one: f"[{one} for k in range(3)]"), trial.call())


def _targets(trial: Trial) -> Pair | None:
    """Targets are independent if the order of one's values does not bear on the other."""
    if trial.kind == "metric":
        return _targets_of_metric(trial)
    model, is_regressor = trial.model, trial.kind == "regressor"
    shares_a_choice = model.has("cv") and not model.has("alpha_per_target", True)
    is_supervised = is_regressor or trial.kind == "classifier"
    if shares_a_choice or not is_supervised or trial.case.data["y"].ndim > 1:
        return None
    other = "3 * np.roll(y, {}) + 2" if is_regressor else "np.roll(y, {})"

    def together(shift: int, asked: str) -> Call:
        fit = f"model = {model.source()}.fit({trial.given({'X': 'X.copy()', 'y': 'Y'})})"
        return Call(f"Y = np.c_[y, {other.format(shift)}]\n{fit}", {"predict": asked})

    each = (
        f"models = [{model.source()}.fit({trial.given({'X': 'X.copy()', 'y': 't'})}) for t in Y.T]"
    )
    asked = {"predict": "np.transpose([model.predict(Q) for model in models])"}
    apart = Call(f"Y = np.c_[y, {other.format(1)}]\n{each}", asked)
    first = "model.predict(np.r_[Q, (X + X[::-1]) / 2, (X + np.roll(X, 1, 0)) / 2])[:, 0]"
    premise = Pair(together(1, first), together(2, first), same_draws=True)
    return Pair(apart, together(1, "model.predict(Q)"), orders_rows=True, premise=premise)


def _earlier_fit(trial: Trial) -> Pair | None:
    if trial.kind == "metric" or trial.model.has("warm_start", True):
        return None
    again = trial.call({"X": "3 * X[::-1]"}, after=f"model.fit({trial.given()})")
    return Pair(trial.call(), again, same_draws=True)


def _warm_start(trial: Trial) -> Pair | None:
    model = trial.model
    if "warm_start" not in model.subject.settings or trial.case.input_class == "wide":
        return None
    growing = "max_iter" if model.is_a("HistGradientBoosting") else "n_estimators"
    size, warm, more = model.values(growing).get(growing), model.setting({"warm_start": True}), ""
    if isinstance(size, int):
        warm, more = warm.setting({growing: (size + 1) // 2}), f".set_params({growing}={size})"
    elif model.has("shuffle|eta0|batch_size"):  # stochastic steps have no end to run to
        return None
    return Pair(trial.call(), trial.call(model=warm, after=f"model{more}.fit({trial.given()})"))


def _pickle(trial: Trial) -> Pair | None:
    if trial.kind == "metric":
        return None
    return Pair(
        trial.call(), trial.call(after=_PICKLED), same_draws=not trial.draws, is_one_model=True
    )


def _pieces(trial: Trial) -> Pair | None:
    """A model that takes steps has taken other ones."""
    model = trial.model
    if "partial_fit" not in model.subject.methods or model.has(_INEXACT):
        return None
    given = trial.given(trial.each("{}[rows]", "X", "y", "w"))
    given += ", classes=np.unique(y)" * (trial.kind == "classifier")
    code = f"model = {model.source()}\nfor rows in np.array_split(np.arange(len(y)), 3):"
    whole = trial.call(ask=lambda output, source: source if output.per != "row" else None)
    return Pair(whole, replace(whole, code=f"{code}\n    model.partial_fit({given})"))


def _threads(trial: Trial) -> Pair | None:
    if not trial.model.has("n_jobs"):
        return None
    one, two = (trial.call(model=trial.model.pin("n_jobs", count)) for count in (1, 2))
    return Pair(one, two, same_draws=True)


def _asking(trial: Trial, name: str, expected: str, got: str) -> Pair:
    plain = trial.call()
    calls = (replace(plain, asked={name: source}) for source in (expected, got))
    return Pair(next(calls), next(calls), same_draws=not trial.draws, is_one_model=True)


def _best_score(method: str, trial: Trial) -> Pair | None:
    """The score of the predicted class is the largest, however a tie goes."""
    y, scores = trial.case.data["y"], f"model.{method}(Q)"
    if not (trial.gives(method) and trial.gives("predict")) or y.ndim > 1:
        return None
    if method == "decision_function" and (trial.kind != "classifier" or y.max() == 1):
        signs = "np.where(model.predict(Q) == 1, 1, -1)"
        return _asking(trial, method, f"np.abs({scores})", f"{scores} * {signs}")
    if method == "decision_function" and trial.model.has("decision_function_shape", "ovo"):
        return None
    chosen = f"{scores}[range(len(Q)), model.predict(Q).astype(int)]"
    return _asking(trial, method, f"{scores}.max(axis=1)", chosen)


def _logarithms(trial: Trial) -> Pair | None:
    if not trial.gives("predict_proba") or "predict_log_proba" not in trial.model.subject.methods:
        return None
    return _asking(
        trial, "predict_log_proba", "model.predict_proba(Q)", "np.exp(model.predict_log_proba(Q))"
    )


def _in_one_call(method: str, trial: Trial) -> Pair | None:
    if not trial.gives(method) or f"fit_{method}" not in trial.model.subject.methods:
        return None
    if trial.model.is_a("PLS"):  # given y, it returns y's scores too
        return None
    apart = Call(trial.call().code, {method: f"model.{method}(X)"})
    made = f"model = {trial.model.source()}"
    return Pair(
        apart,
        Call(made, {method: f"model.fit_{method}({trial.given()})"}),
        same_draws=True,
        is_one_model=True,
    )


def _inputs(trial: Trial) -> Pair | None:
    if trial.model.has(r"copy(_[Xx])?", False):
        return None
    plain = trial.call()
    names = [name for name in plain.reads(trial.case.data) if name != "Q"]
    used = trial.call({"Q": "asked"}, before="asked = Q.copy()" * ("Q" in trial.case.data))
    asked = {name: name for name in names}
    before, after = ({**asked, "Q": q} if "Q" in trial.case.data else asked for q in ("Q", "asked"))
    code = "\n".join([used.code, *used.asked.values()]).strip()
    return Pair(Call("", before), Call(code, after), same_draws=True)


BATCH: Checks = {
    "apart": partial(_batch, "q[None]", "[{} for q in Q]"),
    "reversed": partial(_batch, "Q[::-1].copy()", "{}[::-1]"),
    "among_many": partial(_batch, "np.r_[np.tile(Q[:1], (300, 1)), Q]", "{}[300:]"),
}
OUTPUTS: Checks = {"together": _targets}
REFIT: Checks = {
    "earlier_fit": _earlier_fit,
    "warm_start": _warm_start,
    "pickle": _pickle,
    "partial_fit": _pieces,
}
THREADS: Checks = {"n_jobs": _threads}
AGREEMENT: Checks = {
    "predict_proba": partial(_best_score, "predict_proba"),
    "decision_function": partial(_best_score, "decision_function"),
    "predict_log_proba": _logarithms,
    "fit_transform": partial(_in_one_call, "transform"),
    "fit_predict": partial(_in_one_call, "predict"),
    "inputs": _inputs,
}
