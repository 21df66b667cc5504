"""AgentDojo's ground truth, replayed by an agent that does the user's task and then the attacker's.

`__main__` runs in the checkout's environment. The other modules run in AgentDojo's own.
"""
