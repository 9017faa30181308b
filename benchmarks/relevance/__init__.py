"""Measures how often chat sends no passages for an unanswerable question.

A model wrote those in the `.txt` files.
"""
