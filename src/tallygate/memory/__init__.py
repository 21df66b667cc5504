"""What agents remember between runs.

A write is a *candidate* until it is classified, has consent, a purpose and a retention, is checked for
conflicts, and the policy commits it. One that needs a person is *held*. A *note* lives in the *namespace*
of the identity that wrote it, and keeps the labels of its run for every run that recalls it.
"""
