"""The outer loop: next feature, session, proof, then a commit or the work set aside."""
