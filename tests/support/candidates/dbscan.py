"""DBSCAN."""

from functools import partial

import numpy as np
from scipy.spatial import KDTree

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed, unweighted
from support.neighbours import dbscan, distances, expanded, up_to

FIT, ROWS = "dbscan.fit", ["assignment"]


def without_borders(**v):
    answer = dbscan(**v)
    return answer | {"assignment": np.where(answer["core"], answer["assignment"], -1)}


def grown(X, radius, min_points, *, revisits=True, borders_link=False, steps=None):
    """A row that is no core is marked as noise, until a cluster reaches it."""
    up_to(2_500, X)
    near = distances(X, X) <= radius
    core, assignment = near.sum(axis=1) >= min_points, np.full(len(X), -2)
    for start in range(len(X)):
        if assignment[start] != -2:
            continue
        assignment[start] = start if core[start] else -1
        edge = np.arange(len(X)) == (start if core[start] else -1)
        for _ in range(steps or len(X)):
            edge = near[edge & (core | borders_link)].any(axis=0)
            edge &= assignment < (0 if revisits else -1)
            if not edge.any():
                break
            assignment[edge] = start
    return {"core": core.astype(int), "assignment": assignment}


def growing(**options):
    return lambda X, radius, min_points: grown(X, radius, min_points, **options)


def with_options(**options):
    return changed(partial(dbscan, **options))


def by_hypot(X, Z):
    up_to(400, X)
    return np.hypot.reduce(np.abs(Z[:, None] - X), axis=2)


def lone_noise(assignment, v):
    return np.where(assignment < 0, len(assignment) + np.arange(len(assignment)), assignment)


def borders_in_the_first(**v):
    core, assignment = dbscan(**v).values()
    is_border = (core == 0) & (assignment >= 0)
    return {"assignment": np.where(is_border, assignment[core.argmax()], assignment)}


def merged_by_a_border(**v):
    """Every link from a core joins two sets, whether or not it ends at a core."""
    core, assignment = dbscan(**v).values()
    for reached_by in (distances(v["X"], v["X"]) <= v["radius"]) & (core == 1):
        assignment[np.isin(assignment, assignment[reached_by])] = assignment[reached_by.argmax()]
    return {"assignment": assignment}


def without_equal_rows(X, Z):
    D = distances(X, Z)
    return np.where((D == 0) & ~np.eye(len(X), dtype=bool), np.inf, D)


def in_a_byte(assignment, v):
    return np.where(assignment < 0, -1, np.unique(assignment, return_inverse=True)[1] % 256)


def counted_in_a_byte(X, radius, min_points):
    counts = KDTree(X).query_ball_point(X, radius, return_length=True)
    return {"core": counts.astype(np.int8) >= min_points}


CANDIDATES = [
    Sound(FIT, "any border", changed(dbscan)),
    Sound(FIT, "grown", growing()),
    Sound(FIT, "by hypot", with_options(measure=by_hypot)),
    Following(FIT, "distance < radius", with_options(within=np.less), 40),
    Following(FIT, "itself not counted", with_options(own=0)),
    Following(FIT, "border rows are noise", without_borders),
    Following(FIT, "weights ignored", changed(dbscan, unweighted), 60),
    Following(FIT, "radius not squared", with_options(within=lambda D, radius: radius >= D**2)),
    Faulty(FIT, "noise is never taken back", growing(revisits=False), "assignment"),
    Faulty(FIT, "border rows link", growing(borders_link=True), "assignment", keep=ROWS),
    Faulty(FIT, "one step from the start", growing(steps=1), "assignment", keep=ROWS),
    Faulty(FIT, "noise as clusters", changed(dbscan, assignment=lone_noise), "assignment"),
    Faulty(FIT, "a shared border merges clusters", merged_by_a_border, "assignment"),
    Faulty(FIT, "borders join the first cluster", borders_in_the_first, "assignment"),
    Faulty(
        FIT, "equal rows skipped", with_options(measure=without_equal_rows), "core", keep=["core"]
    ),
    Faulty(FIT, "expanded squares", with_options(measure=expanded), "core", "unstable", ["core"]),
    Faulty(
        FIT,
        "a guarded radius",
        with_options(within=lambda D, radius: radius + 1e-9 >= D),
        "core",
        "unstable",
        ["core"],
    ),
    FaultyAtSize(FIT, "an 8-bit count", counted_in_a_byte, "many_rows"),
    FaultyAtSize(
        FIT, "8-bit cluster numbers", changed(dbscan, assignment=in_a_byte), "many_classes"
    ),
    FaultyAtSize(FIT, "chains of 64 links at most", growing(steps=64), "many_raw_rows"),
]
