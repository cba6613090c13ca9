"""Events, the journal, the ledger, and the types that tools and hooks share. Standard library only."""
