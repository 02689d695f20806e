"""Checking labelled photos before they are trained on."""
