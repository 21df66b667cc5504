"""Load from mixed tenants, made by Locust, on one served worker in front of the mock upstream.

A crowd is one Locust process, whose users all behave alike. A site is the gateway with all that it needs.
"""
