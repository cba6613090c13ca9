"""A real model with no key: downloaded once, and served by llama.cpp on loopback."""
