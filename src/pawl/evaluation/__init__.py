"""Running scenarios and scoring them."""
