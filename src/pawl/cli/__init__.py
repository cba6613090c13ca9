"""The commands and what they print. No logic lives here."""
