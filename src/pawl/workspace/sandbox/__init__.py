"""What a command may see and change, and the programs that hold it to that."""
