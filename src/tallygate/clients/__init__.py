"""The other side of the gateway: MCP clients' config files, and a client for the hub.

An *entry* is one server as a client's file has it. A *plan* is what an import would add to the gateway's
file. An *edit* is a file's text before and after a change that has not been written yet.
"""
