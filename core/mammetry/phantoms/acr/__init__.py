"""Wax inserts that hold fibres, specks and masses, scored by the rules of the ACR."""
