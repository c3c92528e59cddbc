"""Test phantoms: what they hold, how a site enrols its own, and the rule that scores each kind."""
