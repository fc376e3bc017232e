"""Evaluates a statement's conditions on one answer. It knows no family.

evidence     an answer to a case, a check of it, and the check's outcome
regions      what the inputs determine of one output
values       an output against its value, under the tolerance rule
comparisons  equations and inequalities among the outputs
choice       the judge of a best choice among ties
minimum      the judge of a convex minimum
recurrence   the judge of steps that follow one another
judges       picks the judge for each condition
"""
