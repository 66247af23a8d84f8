"""Turn a trace into steps: a sentence, an equation, tables, and marks on the figures."""
