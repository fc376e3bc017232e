"""How hard a model works: less where a small case needs no more, or on to the very end."""

from collections.abc import Mapping

from mlcanon.conformance.relations.subjects import Model, Settings, Subject, literal

# By a pattern of the class's name. More of these takes longer, and shows nothing new.
_ENOUGH: Mapping[str, Mapping[str, object]] = {
    "": {"n_estimators": 4, "max_subpopulation": 100, "max_trials": 10, "n_init": 2},
    "CV": {"alphas": 3, "n_alphas": 3, "Cs": 2, "n_refinements": 1, "thresholds": 5},
    "Boosting": {"max_iter": 4},
    "DictionaryLearning|SparsePCA|Dirichlet": {"max_iter": 2, "max_doc_update_iter": 5},
    "MLP|MDS|MiniBatchNMF": {"max_iter": 15},
    "SequentialFeatureSelector": {"cv": 2},
    "RBM": {"n_iter": 2},
    "TSNE": {"max_iter": 260, "n_iter": 260},
}
# These defaults need far more data than a case has, or stand for many parts.
_INSTEAD: Mapping[str, Mapping[str, tuple[object, object]]] = {
    "": {"n_estimators": (None, 4)},
    "LGBM|XGB": {"n_jobs": (None, 1)},  # which would be every core
    "RandomProjection": {"n_components": ("auto", 3)},
    "(LinearModel|Lars|Pursuit|Regression|RFE|Lasso)CV|Calibrated|Tuned|Stacking": {
        "cv": (None, 3)
    },
}
_TOLERANCE, _MORE_STEPS = 1e-8, 10


def under(subject: Subject, swept: Settings) -> Model:
    """Seeded by the variable `seed`, and with less effort wherever the user chose none."""
    model = Model(subject, swept).pin("random_state|seed", "seed")
    chosen = {*subject.arguments, *swept}
    now = {name: literal(text) for name, text in subject.settings.items() if name not in chosen}
    for pattern, limits in _ENOUGH.items():
        for name, most in limits.items() if model.is_a(pattern) else ():
            if type(now.get(name)) is int and now[name] > most:
                model = model.setting({name: most})
    for pattern, changes in _INSTEAD.items():
        for name, (default, instead) in changes.items() if model.is_a(pattern) else ():
            if name in now and now[name] == default:
                model = model.setting({name: instead})
    return model


def patience(model: Model) -> dict[str, float]:
    """The settings that run its solvers to the end. A fixed number of epochs has no end."""
    tolerances = {
        name: _TOLERANCE
        for name, value in model.values(r"(\w+_)?tol(erance)?").items()
        if (isinstance(value, float) and value > _TOLERANCE) or name.endswith("gradient_tol")
    }
    steps = {
        name: _MORE_STEPS * max(value, 10)
        for name, value in model.values(r"max_(iter|epochs)|n_iter").items()
        if type(value) is int and 0 < value <= 10_000 and not model.is_a("Boosting")
    }
    return {**tolerances, **steps} if tolerances or model.has("max_iter") else {}
