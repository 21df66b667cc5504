"""Sets up outside scanners, and reads their reports. They run in environments of their own, never in ours."""
