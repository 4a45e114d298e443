"""Tells which `long double` prebuilt code was compiled with."""
