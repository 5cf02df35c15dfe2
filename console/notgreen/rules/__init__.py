"""Pure functions from readings, history and the clock to findings.

Each pane has a module or package of its name with `judge(readings, moment)`.
"""
