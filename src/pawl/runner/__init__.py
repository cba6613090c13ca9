"""The outer loop: features in, proven commits out. Start at loop.py."""
