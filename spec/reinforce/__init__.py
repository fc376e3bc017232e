"""REINFORCE: gradient ascent on a softmax policy over a table.

This method learns no values, but adjusts the probabilities of the actions themselves. Play an
episode, and after it make each action that was taken more likely, in proportion to the return that
followed. With step t weighted by γᵗ, the expectation of that move is the gradient of the expected
return (reinforce.policy_gradient_theorem), although it never uses how the process works.

The price is noise, since a return reflects everything that happened afterwards and not one action
alone. Subtracting a baseline that does not depend on the action leaves the expectation as it is
(reinforce.baseline_is_unbiased). A baseline near the state's value usually cuts the variance a
great deal.

Chapter: 6.2 Reinforcement learning

Symbols:
    theta: the preference for each action in each state
    state: where a step is taken
    action: what is done there
    states: where each step is taken
    actions: what is done at each step
    rewards: what each step earns, or each action in each state on average
    transition: the probability of each next state, for each state and action
    start: the probability of each first state
    gamma: the discount for each step of delay
    G: the return that followed the action
    baseline: what is subtracted from the return
    rate: the length of a step, as a multiple of the gradient
"""
