"""Labelled photos: folders, lists, sources, splits and copies."""
