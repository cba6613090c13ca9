"""The live view. It is a package so that `pawl --help`, which imports every module beside it, need not load rich."""
