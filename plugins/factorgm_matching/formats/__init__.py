"""Benchmark files of matching problems, which open as factor graphs."""
