"""Checks any estimator or metric by two calls that must agree. Data flows down this list.

subjects     what the target says of an estimator or a metric, and its settings to sweep
effort       settings for less work on small cases, and for running to the end
data         the cases
calls        the source of a call, and the bench that has the target run it
kinds        a classifier or a regressor, where no tag says so
trials       a setting on a case, with its outputs
trying       which form of a case it takes, and which outputs it has
choosing     the cases that may suit a subject
pairs/       for each check, its two calls
comparing    how far apart two calls' outputs are
controls     whether chance, ties or rounding explain that
deciding     one check on one trial
conventions  the documented definitions under which a check holds
shrinking    a smaller case that shows the same
explaining   a difference, followed to its conventions and its smallest case
findings     a difference as a finding, with its script
tallies      what became of the cases, as a result
examining    all of a relation's checks, under one setting
run          one relation, under all settings
target       the subjects of a running target
"""
