"""Every law holds, every twin is false, and a wrong formula breaks a law."""

import subprocess
import sys

import pytest

from mlcanon.spec import Formula, Law, Proof, entries
from mlcanon.spec.language.nodes import Sum
from mlcanon.spec.language.symbols import i, n, r
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.printing import TEXT
from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.claims import Claim, Malformed
from mlcanon.spec.proving.given import Given, witness
from mlcanon.spec.proving.statements import above, at_least, equal

LAWS = [id for id, entry in entries.items() if isinstance(entry, Law)]
NUMERICAL = {
    "adaboost.error_bound",
    "cnn.layer_is_flipped_convolution",
    "cnn.output_size_counts_windows",
    "cnn.shift_equivariance",
    "gmm.likelihood_increases",
    "kernel.gram_is_psd",
    "tree.gain_range",
    "tree.gain_ratio_penalty",
}


def first_fault(law, *, twin):
    steps = (step for claim in law.claims(twin) for step in (*claim.earlier, claim))
    return next((step.fault for step in steps if step.fault), "")


@pytest.mark.parametrize("id", LAWS)
@pytest.mark.reproves
def test_the_law_holds_as_declared_and_its_twin_fails(id):
    label = "numerical" if id in NUMERICAL else "all sizes"
    assert entries[id].proof == label
    assert entries[id].prove() == Proof(holds=True, twin_rejected=True, label=label, detail="")


@pytest.mark.parametrize("id", LAWS)
@pytest.mark.reproves
def test_the_twin_is_false_and_not_just_unproved(id):
    assert first_fault(entries[id], twin=True).startswith("it is false at")


@pytest.mark.parametrize("id", sorted(set(LAWS) - NUMERICAL))
@pytest.mark.reproves
def test_the_rules_reject_the_twin_without_the_oracle(id, monkeypatch):
    monkeypatch.setattr(Given, "_refutation", lambda *args, **kwargs: "")
    assert first_fault(entries[id], twin=True)


# A law that each of the formula's named mistakes breaks. None: no law speaks of the formula.
GUARDED_BY = {
    "gboost.loss": "gboost.residual_is_derivative",
    "gboost.residuals": "gboost.residual_is_derivative",
    "gboost.update": None,
    "glm.deviance": None,
    "svm.distance": "svm.distance_is_least",
    "svm.origin_distance": "svm.distance_is_least",
    "svm.signed_margins": "svm.signed_distance",
    "svm.functional_margin": "svm.canonical_margin",
    "svm.geometric_margin": "svm.canonical_margin",
    "svm.canonical_scaling": "svm.canonical_margin",
    "svm.margin": "svm.margin_is_plane_gap",
    "svm.hard_objective": "svm.same_optimum",
    "svm.lagrangian": "svm.stationarity",
    "svm.weights": "svm.stationarity",
    "svm.dual_objective": "svm.dual_from_lagrangian",
    "svm.hinge_loss": "svm.c_is_inverse_lambda",
    "svm.slack": "svm.hinge_equivalence",
    "svm.soft_objective": "svm.duality",
    "svm.hinge_objective": "svm.c_is_inverse_lambda",
    "svm.decision": "svm.support_only",
    "svm.classify": None,
    "kernel.squared_distance": "kernel.rbf_range",
    "kernel.polynomial": "kernel.feature_map",
    "kernel.rbf": "kernel.rbf_range",
    "kernel.rbf_gamma": None,
    "linear.predict": None,
    "linear.cost": "linear.gradient_is_derivative",
    "linear.gradient": "linear.gradient_is_derivative",
    "linear.descent_step": "linear.descent_converges",
    "linear.normal_equation": "linear.normal_equation_is_stationary",
    "logistic.sigmoid": "logistic.sigmoid_identities",
    "logistic.probability": "logistic.gradient_is_derivative",
    "logistic.cost": "logistic.gradient_is_derivative",
    "logistic.gradient": "logistic.gradient_is_derivative",
    "logistic.descent_step": None,
    "lda.class_means": "lda.divisor",
    "lda.priors": "lda.divisor",
    "lda.within_scatter": "lda.divisor",
    "lda.pooled_covariance": "lda.divisor",
    "lda.discriminant": "lda.two_class_rule",
    "lda.posterior": "lda.is_bayes_rule",
    "lda.classify": None,
    "lda.boundary_normal": "lda.two_class_rule",
    "lda.boundary_offset": "lda.two_class_rule",
    "lda.projected_scatters": "lda.fisher_quotient",
    "lda.fisher_criterion": "lda.fisher_quotient",
    "lda.fisher_direction": "lda.fisher_equivalence",
    "tree.entropy": "tree.entropy_range",
    "tree.gini": "tree.gini_range",
    "tree.misclassification": "tree.misclassification_range",
    "tree.information_gain": "tree.gain_range",
    "tree.gini_reduction": "tree.gain_range",
    "tree.gain_ratio": "tree.gain_ratio_penalty",
    "tree.variance_reduction": None,
    "bayes.posterior": None,
    "bayes.gaussian": None,
    "bayes.multinomial": None,
    "bayes.multinomial_likelihood": None,
    "bayes.bernoulli": "bayes.normalized",
    "gp.noisy_covariance": "gp.variance_range",
    "gp.log_marginal_likelihood": None,
    "gp.mean": "gp.is_conditioning",
    "gp.variance": "gp.is_conditioning",
    "tsne.conditional": None,
    "tsne.perplexity": None,
    "tsne.joint": "tsne.normalized",
    "tsne.similarities": None,
    "tsne.cost": "tsne.gradient_is_derivative",
    "tsne.gradient": "tsne.gradient_is_derivative",
    "forest.average": "forest.averaging_helps",
    "forest.vote": None,
    "forest.features_classification": None,
    "forest.features_regression": None,
    "forest.in_bag_probability": "forest.in_bag_limit",
    "adaboost.initial_weights": "adaboost.error_bound",
    "adaboost.error": "adaboost.alpha_is_optimal",
    "adaboost.alpha": "adaboost.alpha_is_optimal",
    "adaboost.reweight": "adaboost.half_error",
    "adaboost.classify": None,
    "adaboost.exponential_loss": "adaboost.alpha_is_optimal",
    "qlearning.td_error": "qlearning.zero_expected_error",
    "qlearning.update": "qlearning.zero_expected_error",
    "qlearning.bellman": "qlearning.zero_expected_error",
    "qlearning.epsilon_greedy": "qlearning.policy_normalized",
    "reinforce.returns": None,
    "reinforce.policy": "reinforce.baseline_is_unbiased",
    "reinforce.score": "reinforce.baseline_is_unbiased",
    "reinforce.action_values": "reinforce.policy_gradient_theorem",
    "reinforce.objective": "reinforce.policy_gradient_theorem",
    "reinforce.policy_gradient": "reinforce.policy_gradient_theorem",
    "reinforce.update": "reinforce.baseline_is_unbiased",
    "reinforce.baseline_update": "reinforce.baseline_is_unbiased",
    "mlp.activate": "mlp.backpropagation",
    "mlp.activation_derivative": "mlp.backpropagation",
    "mlp.layer": "mlp.backpropagation",
    "mlp.output_delta": "mlp.backpropagation",
    "mlp.hidden_delta": "mlp.backpropagation",
    "mlp.weight_gradient": "mlp.backpropagation",
    "mlp.bias_gradient": "mlp.backpropagation",
    "mlp.parameter_count": None,
    "cnn.convolve": "cnn.layer_is_flipped_convolution",
    "cnn.output_size": "cnn.output_size_counts_windows",
    "cnn.layer": "cnn.layer_is_flipped_convolution",
    "cnn.max_pool": None,
    "cnn.max_pool_backward": None,
    "cnn.parameter_count": None,
    "kmeans.objective": "kmeans.objective_decreases",
    "kmeans.assign": "kmeans.objective_decreases",
    "kmeans.update": "kmeans.mean_is_optimal",
    "gmm.gaussian_density": "gmm.responsibilities_normalized",
    "gmm.density": "gmm.responsibilities_normalized",
    "gmm.responsibilities": "gmm.responsibilities_normalized",
    "gmm.update_weights": "gmm.responsibilities_normalized",
    "gmm.log_likelihood": "gmm.likelihood_increases",
    "gmm.update_means": "gmm.likelihood_increases",
    "gmm.update_covariances": "gmm.likelihood_increases",
    "pca.covariance": "pca.variance_is_quadratic_form",
    "pca.projected_variance": "pca.variance_is_quadratic_form",
    "pca.project": "pca.svd_equivalence",
    "scale.standard": None,
    "scale.min_max": None,
    "metric.accuracy": "metric.micro_f1_is_accuracy",
    "metric.confusion_matrix": None,
    "metric.matthews": None,
    "metric.roc_auc": "metric.area_is_mann_whitney",
    "metric.average_precision": None,
    "metric.log_loss": None,
    "metric.brier": None,
    "metric.mean_squared_error": None,
    "metric.mean_absolute_error": None,
    "metric.r2": None,
    "metric.quantile": None,
    "metric.silhouette": None,
    "metric.adjusted_rand": None,
    "forest.out_of_bag_average": None,
    "forest.importances": None,
    "gboost.softmax_step": None,
    "gboost.huber_step": None,
    "gmm.restrict_covariances": None,
    "gp.likelihood_gradient": None,
    "isotonic.interpolate": None,
    "isotonic.rank_correlation": None,
    "lda.shrunk_covariance": None,
    "lda.ledoit_wolf": None,
    "mlp.sample_loss": None,
    "mlp.loss_delta": None,
    "mlp.batch_gradient": None,
    "mlp.adam_step": None,
    "mlp.momentum_step": None,
    # Their law speaks of the micro average, which most of their mistakes leave alone.
    "metric.precision": None,
    "metric.recall": None,
    "metric.f1": None,
}
MISTAKES = [(id, name) for id, law in GUARDED_BY.items() if law for name in entries[id].mistakes]


def test_every_formula_with_a_mistake_is_accounted_for():
    formulas = (entry for entry in entries.values() if isinstance(entry, Formula))
    assert {formula.id for formula in formulas if formula.mistakes} == set(GUARDED_BY)


@pytest.mark.parametrize(("id", "mistake"), MISTAKES)
@pytest.mark.reproves
def test_a_mistake_in_a_formula_breaks_its_law(id, mistake, monkeypatch):
    formula = entries[id]
    monkeypatch.setattr(formula, "value", formula.mistakes[mistake].settings["value"])
    proof = entries[GUARDED_BY[id]].prove()
    assert not proof.holds
    assert proof.detail


SOUND, FAULTY = Claim("one", "all sizes", str), Claim("two", "all sizes", lambda: "it is false")
SAMPLED, WITNESS = Claim("three", "numerical", str), Claim("four", None, str)
AFTER_A_FAULT = Claim("five", "all sizes", str, earlier=(FAULTY,))


def proved(steps, twin_steps, proof="all sizes"):
    def argument(twin):
        for step in twin_steps if twin else steps:
            if isinstance(step, Exception):
                raise step
            yield step

    return Law("x.y", "", argument, "near", proof, "", "").prove()


@pytest.mark.parametrize(
    ("steps", "twin_steps", "expected"),
    [
        ([SOUND, WITNESS], [SOUND, FAULTY], (True, True, "all sizes", "")),
        ([SOUND, FAULTY], [FAULTY], (False, True, "all sizes", "two: it is false")),
        ([AFTER_A_FAULT], [FAULTY], (False, True, "all sizes", "two: it is false")),
        ([SOUND, SAMPLED], [FAULTY], (False, True, "numerical", 'declared "all sizes"')),
        ([WITNESS], [FAULTY], (False, True, "numerical", 'declared "all sizes"')),
        ([], [FAULTY], (False, True, "numerical", "no claim")),
        ([SOUND, Malformed("by 0")], [FAULTY], (False, True, "all sizes", "by 0")),
        ([SOUND], [SOUND], (True, False, "all sizes", "twin passes: near")),
        ([SOUND], [Malformed("by 0")], (True, False, "all sizes", "twin is malformed")),
        ([SOUND], [], (True, False, "all sizes", "twin is malformed")),
    ],
)
def test_a_proof_reports_what_was_shown(steps, twin_steps, expected):
    proof = proved(steps, twin_steps)
    assert (proof.holds, proof.twin_rejected, proof.label) == expected[:3]
    assert expected[3] in proof.detail
    assert bool(proof.detail) == bool(expected[3])


def test_a_law_may_show_more_than_it_declares():
    proof = proved([SOUND], [FAULTY], proof="numerical")
    assert (proof.holds, proof.label) == (True, "all sizes")


def test_a_law_is_stated_with_its_hypotheses_and_without_its_steps():
    a, b, p = Vector("a", n), Scalar("b"), entries["tree.gini"].inputs[0]

    def example(twin):
        given = Given(a, b).assuming(above(b, 0))
        given.step(above(2 * b, 0))
        yield given.show("slope", equal(derivative(Sum(a[i], i < n), a[r]), 1, r < n))
        yield given.fixing(r < n).assuming(above(a[r], b)).show("row", above(a[r], 0))
        yield witness("pure", {p: [0, 1]}, at_least(0, entries["tree.gini"](K=2)))

    stated = Law("x.y", "", example, "", "all sizes", "", "").stated(TEXT)
    assert [(part.lead, part.variables) for part in stated.parts] == [
        ("For all", {"a": "(length n)", "b": "(real)"}),
        ("At", {"p": "= [0, 1]"}),
    ]
    assert [
        (caption, [(lead, one.text, one.ranges) for lead, one in lines])
        for part in stated.parts
        for caption, lines in part.blocks
    ] == [
        ("", [("if", "b > 0", "")]),
        ("slope", [("then", "∂sum(a[i] for i < n)/∂a[r] = 1", "r < n")]),
        ("row", [("for any", "r < n", ""), ("if", "a[r] > b", ""), ("then", "a[r] > 0", "")]),
        ("pure", [("", "0 >= tree.gini(K = 2)", "")]),
    ]
    assert stated.formulas == ["tree.gini"]


def test_stating_a_law_proves_nothing(monkeypatch):
    monkeypatch.setattr(Given, "_unfolded", None)
    monkeypatch.setattr(Claim, "fault", property())
    assert all(entries[id].stated(TEXT).parts for id in LAWS)


def test_the_kkt_law_has_the_problems_own_conditions_for_hypotheses():
    shown = entries["svm.kkt_is_optimal"].stated(TEXT).parts[0].blocks[0][1]
    assert {line.text for _, line in shown} == {
        "alpha[i] >= 0",
        "alpha[i] <= C*sample_weight[i]",
        "sum(alpha[i]*y[i] for i < n) = 0",
        "alpha[i] > 0 implies M[i] <= 1",
        "alpha[i] < C*sample_weight[i] implies M[i] >= 1",
        "P <= P'",
    }


def test_looking_up_a_formula_does_not_load_the_prover():
    code = "import sys, mlcanon.spec as s; s.entries['tree.gini']; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "mlcanon.spec.tree.formulas" in loaded
    assert "mlcanon.spec.proving.given" not in loaded
