"""Turns a user's file into a table, and its cells into numbers and class names."""
