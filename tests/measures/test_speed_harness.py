"""The benchmark's judgement of answers and of growth. Nothing here is timed."""

import math

import pytest

from benchmarks.speed import judging
from benchmarks.speed import race as racing
from benchmarks.speed.contest import INTEL, OURS, SKLEARN, Contest, Runner
from benchmarks.speed.growth import Point, compared, costs
from mlcanon.conformance.judging.ask import cases_for
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.spec import entries
from support.workloads import BY_NAME


def runner(library, flaw):
    return Runner(library, lambda: flaw, float)


@pytest.mark.parametrize(
    ("flaw", "other", "verdict"),
    [(1.04, 1, True), (1.06, 1, False), (1e-9, 0, True), (1e-7, 0, False), (math.nan, 1, False)],
)
def test_an_answer_is_as_good_within_the_margin_or_below_the_floor(flaw, other, verdict):
    contest = Contest("", runner(OURS, 0), [], dict, floor=1e-8, margin=0.05)
    assert contest.as_good(flaw, other) is verdict


def test_a_librarys_fastest_solver_counts_with_its_own_answer(monkeypatch):
    monkeypatch.setattr(racing, "best_times", lambda calls, _: [1, 9, 4, 2][: len(calls)])
    peers = [runner(SKLEARN, 7), runner(SKLEARN, 3), runner(INTEL, 8)]
    contest = Contest("", runner(OURS, 5), peers, dict)
    outcome = racing.race(contest, True, 1, details=False)
    assert (outcome.ratio(), outcome.ratio(INTEL)) == (4, 2)
    assert (outcome.behind, outcome.ahead) == ({SKLEARN}, {INTEL})


def test_the_fastest_peer_is_one_that_solves_the_same_problem_as_well(monkeypatch):
    monkeypatch.setattr(racing, "best_times", lambda calls, _: [1, 9, 4, 2, 3][: len(calls)])
    binned = Runner("binned", lambda: 1, float, remark=str)
    peers = [runner(SKLEARN, 5), runner("exact", 3), runner(INTEL, 8), binned]
    contest = Contest("", runner(OURS, 5), peers, dict)
    assert racing.race(contest, True, 1, details=False).over_fastest() == 4
    assert racing.race(contest, False, 1, details=False).over_fastest() == 9


def test_the_costs_come_from_the_spec():
    assert costs(BY_NAME["least-squares"], {"n": 10, "d": 3}) == (10 * 3**2, 10 * 3)
    assert costs(BY_NAME["svm-decision"], {"n": 10, "d": 3, "s": 4})[0] == 10 * 4 * 3


def test_a_judge_may_pay_for_the_queries_and_hold_the_data():
    (case,) = cases_for(Offer("linear.fit"), 0, 1)
    n, m, d = (case.values[name] for name in "nmd")
    data = n * d + n + m * d
    assert judging.costs(entries["linear.fit"], case) == (n * d**2 + m * d, n * d + data)


@pytest.mark.parametrize(
    ("seconds", "memory", "missed"), [(12, 1.2e7, []), (14, 1e7, ["time"]), (10, 1e8, ["memory"])]
)
def test_growth_beyond_the_cost_and_the_noise_is_a_miss(seconds, memory, missed):
    lines = compared("fit", 100, Point(1, 1e6, 1, 1), Point(seconds, memory, 10, 10))
    assert [line.split()[1] for line in lines] == missed


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", BY_NAME)
def test_our_answer_is_as_good_as_scikit_learns(name):
    workload = BY_NAME[name]
    contest = workload.build(workload.rows // (1 if workload.rows < 1000 else 4))
    ours = contest.ours.solve()
    for peer in (one for one in contest.peers if one.library == SKLEARN):
        assert contest.as_good(contest.ours.flaw(ours), peer.flaw(peer.solve()))
    assert min(costs(workload, contest.sizes(ours))) > 0
