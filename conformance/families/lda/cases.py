"""The structure that drawn data get."""

from typing import Any

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.moment_ladders import by_group
from mlcanon.spec.language.draw import Draw


def _one_class_scaled(values: dict[str, Any], draw: Draw) -> None:
    """The rounding of a huge class must not reach the means of the others."""
    if "uneven_clusters" in draw.traits:
        values["X"][values["y"] == draw.pick(values["y"].tolist())] *= 2.0**draw.depth


BUILD: Builders = {"lda.class_means": _one_class_scaled}
LADDERS: Ladders = {"lda.fit": by_group(raw_columns=13)}
