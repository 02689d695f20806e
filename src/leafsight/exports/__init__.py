"""A model file, converted for phones and small devices."""
