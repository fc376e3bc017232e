"""The perplexity determines the bandwidths and the probabilities, but not an embedding."""

from functools import partial

import numpy as np

from mlcanon.conformance.conditions.regions import Region, Regions, around
from mlcanon.spec.catalogue.conditions import Evidence
from mlcanon.spec.tsne.affinities import bands, shares_and_perplexities
from mlcanon.spec.tsne.search import rows_of


def _probabilities(joint: bool, evidence: Evidence, free: bool = False) -> Region:
    """`free` changes the embedding's similarities alone."""
    every = [rows.joint() if joint else rows for rows in bands(evidence, True)]
    value, precision = every[0].value, evidence.precision
    allowance = np.max([np.abs(band.value - value) + band.allowance for band in every], axis=0)
    return around(value, allowance + (precision.tolerance + precision.reach) * value.max())


def _sigma(evidence: Evidence) -> Region:
    inputs = evidence.inputs
    rows, wanted = rows_of(inputs["X"]), np.full(inputs["n"], inputs["perplexity"])
    sigma = rows.sigma(rows.solve(wanted))
    # The judge works the rounding out at the returned bandwidths, where it may be larger.
    rounding = 2 * evidence.expect(shares_and_perplexities(True)[1], sigma=sigma).allowance
    slack = evidence.precision.tolerance * wanted + rounding
    ends = rows.sigma(rows.solve(np.array([wanted - slack, wanted + slack])))
    bounded = (wanted - slack > rows.ties) & (wanted + slack < inputs["n"] - 1)
    return around(sigma, np.where(bounded, np.abs(ends - sigma).max(axis=0), np.inf))


REGIONS: Regions = {
    ("tsne.bandwidths", "sigma"): _sigma,
    ("tsne.bandwidths", "conditional"): partial(_probabilities, False),
    ("tsne.bandwidths", "P"): partial(_probabilities, True),
    ("tsne.fit", "P"): partial(_probabilities, True),
}
