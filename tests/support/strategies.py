"""Hypothesis strategies, derived from the domains that the entries state."""

from hypothesis import assume
from hypothesis import strategies as st

from mlcanon.conformance.cases.generate import draw_case, slots
from mlcanon.spec.language.draw import Draw, seeded
from mlcanon.spec.language.variables import sample


def _integers(draw):
    return lambda low, high: draw(st.integers(low, high))


@st.composite
def drawn(draw, variables, traits=()):
    """A value for each variable, by name. Some fail their domain's test: assume what you need."""
    return sample(variables, Draw(_integers(draw), frozenset(traits), depth=10))


@st.composite
def whole_cases(draw, entry, hard=False):
    """A valid Case of any ordinary input class, or of any hard one."""
    slot = draw(st.sampled_from([one for one in slots(entry) if one.input_class.hard == hard]))
    turn = draw(st.integers(0, 9))
    case = draw_case(entry, slot, _integers(draw), round=turn, rung=turn)
    # Hypothesis favours zeros, which many entries rule out, so fall back on a drawn seed.
    integer = seeded(draw(st.integers(0, 2**32)))
    for tried in range(12):
        case = case or draw_case(entry, slot, integer, round=turn, rung=turn + tried // 4)
    assume(case)
    return case


def cases(entry, hard=False):
    """Valid inputs for an entry, by name."""
    return whole_cases(entry, hard).map(lambda case: dict(case.inputs))
