"""Linear regression: the plane with the least squared error.

The prediction is a weighted sum of the features, and the cost is half the mean squared error. That
cost is a bowl, so the coefficients are best exactly where its gradient vanishes, which is where the
errors are orthogonal to every column of X.

There are two ways to get there. The normal equation solves that condition at once
(linear.normal_equation). Gradient descent walks downhill, and arrives if its rate is small enough
for the steepest direction of the bowl (linear.descent_converges). The normal equation defines the
answer, but is a poor way to compute it: forming XᵀX squares the condition number, so careful code
factorises X itself.

Chapter: 1.1 Linear and probabilistic models

Symbols:
    y: the target of each row
    beta: the coefficients; for an intercept, give X a column of ones
    coef: the coefficient of each feature
    intercept: the constant term
    l2: the strength of the ridge penalty
    rate: the length of a step, as a multiple of the gradient
"""
