"""The plain data that passes between readers, rules, the engine and its faces."""
