"""The large cases at sizes that the interpreter can afford, and the thresholds that go with them.

A ladder's top rung keeps its recipes, and each size is taken to a power below 1. The thresholds
fall so that these cases cross them where the real ones do. One that no default case crosses stays.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from unittest.mock import patch

from mlcanon.conformance import families
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.cases.recipes import Climb, case_of
from mlcanon.conformance.families.ladders import USUAL_ROWS
from mlcanon.conformance.judging.ask import climbs_for
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.transport.protocol import Offer

THRESHOLDS: Mapping[str, object] = {
    "_core.threads.BLOCK_WORK": 512,
    # Work is shared out as for two threads, and the caller does all of it.
    "_core.threads.count": lambda: 2,
    "_core.threads._submit": lambda job: None,
    "_numerics.panel.DEPTH": 16,
    "_numerics.products.BAND": 20,
    "_numerics.products.CHUNK_SIZE": 128,
    "_shared.kernel.pairwise.BAND": 16,
    "_shared.kernel.pairwise.DEPTH": 16,
    "_shared.kernel.pairwise.QUERIES": 32,
    "_shared.kmeans.lloyd.LEAST_INCREMENTAL_SIZE": 512,
    "_shared.kmeans.nearest.BATCH": 24,
    "_shared.lda.means.BLOCK_ROWS_PER_CLASS": 4,
    "_shared.linear.design._BAND": 16,
    "_shared.linear.design._SAMPLE": 31,
    "_shared.linear.qr._ROWS": 8,
    "_shared.linear.qr._SHARE": 4,
    "_shared.linear.sparse._ROWS": 32,
    "_shared.neighbours.blocks.QUERIES": 32,
    "_shared.neighbours.blocks.ROWS": 16,
    "_shared.neighbours.lanes.LANES": 8,
    "_shared.neighbours.tree.LEAF_ROWS": 16,
    "_shared.pca.decompose.CHUNK_ROWS": 48,
    "_shared.pca.decompose.LEAST_SURPLUS": 2,
    "_shared.pca.decompose.MAX_SMALL_SIDE": 10,
    "_shared.penalised.guess._LEAST_WORK": 512,
    "_shared.penalised.guess._ROWS": 4,
    "_shared.penalised.guess._SCORES": 64,
    "_shared.penalised.hessian._COUPLED_WORK": (1 << 18, 1 << 22),
    "_shared.penalised.hessian._LEAST_STEPS": 6,
    "_shared.penalised.inverses.SIDES": (18, 96),
    "_shared.penalised.inverses._FEW": 16,
    "_shared.penalised.inverses._SQUARES": 2,
    "_shared.penalised.newton._ALL": 8,
    "_shared.penalised.newton._NEWCOMERS": 4,
    "_shared.penalised.newton._PLAIN_STEPS": 6,
    "_shared.penalised.newton._WHOLE": (12, 96),
    "_shared.penalised.objective._LARGE": 512,
    "_shared.penalised.sweep._SHARE": 32,
    "_shared.tree.draw.FEW_ROWS": 6,
    "_shared.tree.draw.SPARSE": 0.125,
    "_shared.tree.nodes.TILE": 32,
    "_shared.tree.schedule.SLICE_WORK": 2048,
    "_shared.tree.sums.BLOCK": 4,
    "bayes._model.READ_FOR_EACH_SUM": 2,
    "cnn._convolution.BLOCK_SIZE": 256,
    "gmm._expectation.TILE": 16,
    "gmm._maximisation.BAND_ROWS": 80,
    "gmm._maximisation.CHUNK_ROWS": 40,
    "gp._factor.QUERY_BLOCK": 48,
    "linear._exact._ROWS": 48,
    "linear._pivoted._SAMPLE": 31,
    "linear._ridge._ROWS": 32,
    "logistic._fit._WIDE": 16,
    "logistic._guess._CONFIRMING_ROWS": 1,
    "logistic._guess._SAMPLED": 6,
    "logistic._guess._STARTING_ROWS": 8,
    "logistic._newton._COSTLY": 16384,
    "logistic._newton._LARGE": 2048,
    "metric._clusters._BLOCK": 16,
    "mlp._network.BLOCK_ROWS": 16,
    "mlp._product.DEPTH": 16,
    "pca._fit.LEAST_EIGEN_WORK": 8192,
    "svm._feature_space.SLICE": 4,
    "svm._interior.SLICE": 4,
    "svm._parts.BREADTH": 2,
    "svm._parts.MIN_CAPACITY": 39,
    "svm._parts.NEWCOMERS": 8,
    "svm._parts.WIDE": 12,
    "svm._rules.BLOCK_SIZE": 512,
    "svm._smo.ROUND_WORK": 4096,
    "svm._smo.SHRINK_FROM": 8,
    "svm._solver.ALWAYS_EXACT": 40,
    "svm._solver.CHEAP_FACTORISATION": 2000,
    "svm._solver.PART_OVERHEAD": 5000,
    "svm._solver.PIVOT_OVERHEAD": 1000,
    "svm._solver.SMO_FIRST": 4,
}
_ROWS = ("n", "m", "T")
# These ladders climb in difficulty alone, so every rung stays as it is.
_SIZELESS = ("price", "thinness")
_LARGEST_KEPT = 9
# With fewer rows, a sample of them is too unlike the whole to steer a fit.
_OWN_SIZES = {("logistic.fit", "many_rows"): 1_501}


def reduced(size: int, *, long: bool) -> int:
    """On a long axis 301 becomes 41, and 70,001 becomes 137. On another, 259 becomes 19."""
    power = 11.1 * size**0.225 if long else 4 * size**0.28
    return min(size, max(_LARGEST_KEPT, int(power + 0.25) | 1))


def _sizes(climb: Climb, size: int, _: int) -> Mapping[str, int]:
    long = ("d", "m") if climb.input_class.name == "wide_table" else _ROWS
    ladder = climb.ladder
    if ladder.noun:  # the builder may count on how the other sizes follow it
        return ladder.beside(_size(climb, size))
    return {name: reduced(one, long=name in long) for name, one in ladder.beside(size).items()}


def _size(climb: Climb, size: int) -> int:
    name = climb.ladder.size
    long = name in _ROWS or climb.input_class.name == "wide_table"
    return size if name in _SIZELESS else reduced(size, long=long)


def cases(offer: Offer) -> Iterator[Case]:
    entry = entry_for(offer)
    for climb in climbs_for(offer, 0, USUAL_ROWS):
        kind, rungs = climb.input_class, climb.ladder.rungs
        if climb.ladder.size not in _SIZELESS:
            rungs = {max(rungs): max(rungs.values())}
        for size, wanted in rungs.items():
            ladder = replace(climb.ladder, beside=partial(_sizes, climb, size))
            with patch.dict(families.ladders_of(entry), {kind.name: ladder}):
                top = _OWN_SIZES.get((offer.id, kind.name)) or _size(climb, size)
                recipes = (replace(one, size=top) for one in climb.recipes[:wanted])
                drawn = [case_of(entry, kind, recipe, offer.dtype) for recipe in recipes]
            yield from filter(None, drawn)
