"""The commands of the matching plug-in."""
