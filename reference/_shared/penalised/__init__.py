"""One solver for Σ weight·loss + l1·‖coef‖₁ + ½·l2·‖coef‖², on dense or sparse rows.

A family brings a loss, and calls `fit.minimise`.

derivatives the losses' slopes and curvatures
losses      what else the solver asks of a loss
columns     the design of a sparse X
sweep       plain products with the design of a dense X
objective   the problem in standard units: its scores and its gradient
line        the size of a step, and a search along it
inverses    the inverse of one score's Hessian, exact or nearly so, by the shape of the data
hessian     the Hessian of all the scores, and conjugate gradients with it
pivots      which parameters an l1 penalty leaves in use, from a Hessian that can be held
proximal    Newton's step under an l1 penalty or a bound
guess       quasi-Newton steps for a large and smooth fit, and a bound that confirms them
newton      the working sets, and the iterates
refusals    data that have no optimum, or one that float64 cannot find
fit         standard units, when to stop, and what to report
"""
