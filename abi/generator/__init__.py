"""Generates reblas's tables, entry points and shims from the files in abi/."""
