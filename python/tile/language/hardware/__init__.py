"""Explicit hardware, which means the same on every target. See docs/language.md."""
