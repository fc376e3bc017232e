"""What is true: every formula, problem, law and relation, by id.

>>> from mlcanon.spec import Formula, entries
>>> gini = entries["tree.gini"]
>>> isinstance(gini, Formula) and gini.evaluate(p=[0.5, 0.25, 0.25])
0.625
"""

from collections.abc import Mapping

from mlcanon.spec.catalogue.entries import Formula, Problem
from mlcanon.spec.catalogue.laws import Law, Proof
from mlcanon.spec.catalogue.registry import Entries as _Entries
from mlcanon.spec.catalogue.relations import Relation

__all__ = ["Formula", "Law", "Problem", "Proof", "Relation", "entries"]

entries: Mapping[str, Formula | Problem | Law | Relation] = _Entries()
