"""The part of a family that others are built on, so that none imports another's private code."""
