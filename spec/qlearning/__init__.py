"""Q-learning: a table of what each action is worth, learned from single moves.

Q(s, a) is the discounted reward to be expected from taking action a in state s, and acting as well
as possible afterwards. It must equal the reward of that move, plus γ times the best value of the
next state, on average. For γ < 1, applying that equation brings any two tables closer
(qlearning.contraction), so it has one solution, and repeating it finds that solution.

Q-learning does this without knowing the process. After each move it shifts one cell a little toward
what that move suggests (qlearning.update). The target uses the best next action, whichever is in
fact taken, so the agent may explore, as under qlearning.epsilon_greedy, and still learn the values
of the best policy.

Chapter: 6.1 Reinforcement learning

Symbols:
    Q: the value of each action in each state
    q: the value of each action in one state
    state: where a move starts
    action: what is done there
    reward: what the move earns
    next_state: where the move ends
    done: whether that state is terminal
    states: where each move starts
    actions: what is done in each move
    rewards: what each move earns, or each action in each state on average
    next_states: where each move ends
    dones: whether each move ends in a terminal state
    transition: the probability of each next state, for each state and action
    gamma: the discount for each step of delay
    rate: the fraction of the error that an update corrects
    epsilon: the probability of a random action
    policy: a best action in each state
"""
