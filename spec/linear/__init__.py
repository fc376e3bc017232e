"""Linear regression: the plane with the least squared error.

The prediction is a weighted sum of the features, and the cost is half the mean squared error. That
cost is a bowl, so the coefficients are best exactly where its gradient vanishes, which is where the
errors are orthogonal to every column of X.

There are two ways to get there. The normal equation solves that condition at once
(linear.normal_equation). Gradient descent walks downhill, and arrives if its rate is small enough
for the steepest direction of the bowl (linear.descent_converges). The normal equation defines the
answer, but is a poor way to compute it: forming XᵀX squares the condition number, so careful code
factorises X itself.

A penalty trades some fit for smaller coefficients. Ridge charges for their squares, which shrinks
them all and makes the answer unique. The lasso charges for their absolute values, and the corner at
0 holds a coefficient there until its feature pulls harder than l1 (linear.lasso_threshold). The
elastic net has both. At a corner there is no gradient, but a range of slopes, and a point is best
if 0 is among them (linear.subgradient_is_optimal).

Chapter: 1.1 Linear and probabilistic models

Symbols:
    y: the target of each row
    beta: the coefficients; for an intercept, give X a column of ones
    coef: the coefficient of each feature
    intercept: the constant term
    l1: the strength of the lasso penalty
    l2: the strength of the ridge penalty
    fit_intercept: at 0, the intercept is 0
    positive: at 1, no coefficient is negative
    leave_one_out: each row's prediction by a fit without it
    rate: the length of a step, as a multiple of the gradient
"""
