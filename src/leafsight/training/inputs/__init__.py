"""From labelled photos to augmented batches."""
