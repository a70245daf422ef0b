"""Comparing what one text claims with what another says."""
