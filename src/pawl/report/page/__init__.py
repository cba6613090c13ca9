"""`pawl report`: a run written up as a web page, or as the body of a pull request."""
