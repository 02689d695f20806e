"""A scouting trip: from photos of plants in blocks to each block's incidence."""
