"""Where the template may lie in the scene."""
