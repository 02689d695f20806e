"""What a label means: its crop, its condition, its other spellings and its notes."""
