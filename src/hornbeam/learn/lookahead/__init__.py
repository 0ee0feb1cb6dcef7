"""The search beyond greedy: rollouts, and TAO passes."""
