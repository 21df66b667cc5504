"""Measures Tallygate beside other gateways, against one mock upstream.

A *gateway* is a program under test, and a *peer* is any gateway but Tallygate. A *workload* is one kind
of request. A *round* is a stretch of load that starts and ends with no request in flight, so that the CPU
time spent in it belongs to exactly the requests counted in it.
"""
