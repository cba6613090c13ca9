"""The inner loop: the model, its tools and the hooks between them."""
