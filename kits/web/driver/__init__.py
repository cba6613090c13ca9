"""The part of the kit that runs in the sandbox, as `python -m driver SETUP STEP`."""
