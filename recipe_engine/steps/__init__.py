"""The verbs that recipes use, and the interpreter that runs them."""
