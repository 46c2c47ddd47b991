"""Runs students' code in child processes, and collects the results in a gradebook."""
