"""Checks for the lessons that belong to no instrument."""
