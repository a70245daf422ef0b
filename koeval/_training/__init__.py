"""Turns a trainer's arrays and rollouts into texts."""
