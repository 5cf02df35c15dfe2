"""One folder for each watched system. The engine finds them by themselves.

A folder's `discover(scope)` returns an `Outcome` whose probes read the system, or None if the
system does not belong to such a scope. Its modules are named after the panes that they feed.
"""
