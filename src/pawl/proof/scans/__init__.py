"""The stages that only read a change, and run nothing."""
