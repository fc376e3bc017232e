"""The eleven relations."""

from sympy import Function

from mlcanon.spec.catalogue.relations import Relation
from mlcanon.spec.language.statements import Eq
from mlcanon.spec.language.symbols import scalar

X, y, w, Q, k, model = map(scalar, ("X", "y", "w", "Q", "k", "model"))
fit, ask, predict, scores, transform = map(
    Function, ("fit", "ask", "predict", "scores", "transform")
)
repeat, permute, column, join = map(Function, ("repeat", "permute", "column", "join"))
sparse, arrange, cast, rename = map(Function, ("sparse", "arrange", "cast", "rename"))
plain = ask(fit(X, y, w), Q)

weights = Relation(
    "relation.weights",
    "Whole weights act as repeated and dropped rows",
    (Eq(plain, ask(fit(repeat(X, w), repeat(y, w), 1), Q)),),
    {
        "repeated_rows": "a weight of k acts as k copies of the row",
        "dropped_rows": "a weight of 0 acts as no row",
        "class_weights": "a class's weight multiplies the weights of its rows",
    },
    "Whatever takes `sample_weight`, and a pipeline whose steps all do. Folds are held fixed. A "
    "bootstrap, a subsample or a part that is held out has a size that follows the rows, so such a "
    "model is exempt.",
    {
        "gamma ignores weights": "gamma='scale' takes the variance of X as it stands",
        "class weights ignore sample weights": "'balanced' counts a class's rows, not its weight",
        "minimum counts rows": "a least size, such as min_samples_leaf, counts rows and not weight",
        "bandwidth counts rows": "a rule of thumb for the bandwidth takes the number of rows",
        "path counts rows": "the default path of penalties depends on the number of rows",
        "class weights act once": "one against the rest, a class's weight acts in its fit alone",
        "weights only set the draws": "without a bootstrap, bagging draws each row once at most",
        "rows are taken in order": "an online method takes one long step for k short ones",
        "probabilities are calibrated apart": "the calibrating fit splits the rows into folds",
        "weightless rows are seen": "bins and categories come from all rows, whatever they weigh",
    },
)

row_order = Relation(
    "relation.row_order",
    "The order of the rows does not matter",
    (Eq(plain, ask(fit(permute(X), permute(y), permute(w)), Q)),),
    {
        "reversed": "the rows in reverse order give the same result",
        "sorted": "the rows sorted by their targets, or by a feature, give the same result",
    },
    "Everything. A row keeps its fold.",
    {
        "rows are taken in order": "an online method learns from the rows as they come",
        "ties go by row order": "a density-based cluster takes a disputed row if it is found first",
    },
)

sparse_input = Relation(
    "relation.sparse",
    "A sparse matrix acts as the dense one",
    (Eq(plain, ask(fit(sparse(X), y, w), sparse(Q))),),
    {
        "csr": "a CSR matrix acts as the dense one",
        "csc": "a CSC matrix acts as the dense one",
        "coo": "a COO matrix acts as the dense one",
        "unsorted_indices": "a CSR matrix with falling column indices acts as the dense one",
        "stored_zeros": "a CSR matrix that stores its zeros acts as the dense one",
        "int64_indices": "a CSR matrix with 64-bit indices acts as the dense one",
    },
    "Whatever takes a sparse matrix.",
    {
        "absent entries are missing": "an entry that is not stored counts as missing, and not as 0",
        "fewer components by default": "the solver for sparse input finds all components but one",
        "slower intercept": "on sparse input, the intercept takes a hundredth of each step",
    },
)

layout = Relation(
    "relation.layout",
    "How arrays lie in memory, and what holds them, does not matter",
    (Eq(plain, ask(fit(arrange(X), arrange(y), arrange(w)), arrange(Q))),),
    {
        "column_major": "column-major arrays give the same result",
        "strided": "views with gaps between their elements give the same result",
        "read_only": "read-only arrays give the same result",
        "lists": "lists give the same result as arrays",
        "data_frames": "DataFrames and Series with a falling index give the same result as arrays",
    },
    "Everything. DataFrames need pandas.",
)

dtype = Relation(
    "relation.dtype",
    "The type of the numbers does not matter, beyond its precision",
    (Eq(plain, ask(fit(cast(X), y, w), cast(Q))),),
    {
        "int64": "whole numbers give the same result as int64 and as floats",
        "uint8": "small whole numbers give the same result as uint8 and as floats",
        "float32": "float32 gives the same result, to its own accuracy",
    },
    "Every estimator, and a metric of numbers.",
)

labels = Relation(
    "relation.labels",
    "The names of the classes do not matter",
    (Eq(rename(plain), ask(fit(X, rename(y), w), Q)),),
    {
        "strings": "classes that are named by words give the same result",
        "negative": "classes that are named by negative numbers give the same result",
        "unsigned": "labels of an unsigned type give the same result",
        "reordered": "classes in reverse order get the same scores",
    },
    "Classifiers, and metrics of labels, unless a setting names a class. A metric's classes keep "
    "their order.",
)

batch = Relation(
    "relation.batch",
    "The answer to a query does not depend on the other queries",
    (Eq(ask(model, join(X, Q)), join(ask(model, X), ask(model, Q))),),
    {
        "apart": "queries get the same answers one at a time",
        "reversed": "queries get the same answers in reverse order",
        "among_many": "queries get the same answers after 300 others",
    },
    "Whatever answers queries.",
)

outputs = Relation(
    "relation.outputs",
    "Independent targets give the same results together and apart",
    (Eq(column(plain, k), ask(fit(X, column(y, k), w), Q)),),
    {"together": "several targets give together what each gives alone"},
    "A model of several targets in which the order of one's values does not bear on another's "
    "predictions, and a metric with multioutput='raw_values'.",
)

refit = Relation(
    "relation.refit",
    "A fit does not depend on the model's past",
    (
        Eq(plain, ask(Function("refit")(model, X, y, w), Q)),
        Eq(ask(model, Q), ask(Function("load")(Function("save")(model)), Q)),
    ),
    {
        "earlier_fit": "an earlier fit to other data leaves no trace",
        "warm_start": "a warm start that is run to the end gives the result of a cold one",
        "pickle": "a model answers the same after it is pickled",
        "partial_fit": "partial_fit on three pieces gives the result of one fit",
    },
    "Estimators. `partial_fit` is checked where it is exact: in a model that takes no steps.",
    {"pieces take their own steps": "partial_fit only comes near to what one fit gives"},
)

threads = Relation(
    "relation.threads",
    "The number of jobs does not matter",
    (Eq(plain, ask(Function("parallel")(fit(X, y, w), k), Q)),),
    {"n_jobs": "two jobs give the result of one"},
    "Whatever has `n_jobs`.",
)

agreement = Relation(
    "relation.agreement",
    "The methods of a model agree, and leave their inputs alone",
    (
        Eq(predict(model, Q), Function("argmax")(scores(model, Q))),
        Eq(Function("fit_transform")(X, y, w), transform(fit(X, y, w), X)),
    ),
    {
        "predict_proba": "the predicted class has the largest probability",
        "decision_function": "the predicted class has the largest score",
        "predict_log_proba": "predict_log_proba is the logarithm of predict_proba",
        "fit_transform": "fit_transform gives what fit and then transform give",
        "fit_predict": "fit_predict gives what fit and then predict give",
        "inputs": "no call changes the arrays that it is given",
    },
    "Everything, as far as it has these methods. With copy=False, inputs may change.",
    {
        "probabilities are calibrated apart": "probabilities come from a second, calibrating fit",
        "votes decide": "predict counts the votes of pairs of classes, and ignores scores in a tie",
        "another threshold": "predict cuts the score at a chosen point, and not in the middle",
        "training rows have their own method": "a fit has its own result for its rows, such as "
        "cross-fitted codes, and new rows get another",
    },
)
